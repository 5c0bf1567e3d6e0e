/*
 * wal COUNT: for each n from 1 to COUNT, calls these:
 *
 *	Wal::append(n), Wal::append("text", n) and Wal::operator<<(n), which only add n to a sum
 *	Wal::flush(n), which makes one getppid(), sleeps 50 ms if n is 3, and returns -n
 *	getpid(), outside any of them
 *
 * Then it calls descend(2), which recurses to 0; twice<int>() and twice<long>(); and, twice,
 * jumps(), whose callee leaves() goes back to main() by longjmp().
 */
#include <csetjmp>
#include <cstdlib>
#include <ctime>
#include <sys/syscall.h>
#include <unistd.h>

#define PROBED __attribute__((noipa))

static volatile long sum;
static jmp_buf back;

struct Wal {
	void append(int n);
	void append(const char *text, long n) const;
	void operator<<(int n);
	int flush(int n);
};

PROBED void Wal::append(int n)
{
	sum += n;
}

PROBED void Wal::append(const char *, long n) const
{
	sum += n;
}

PROBED void Wal::operator<<(int n)
{
	sum += n;
}

PROBED int Wal::flush(int n)
{
	timespec nap = {0, 50000000};

	syscall(SYS_getppid);
	if (n == 3)
		nanosleep(&nap, nullptr);
	return -n;
}

namespace
{
PROBED void descend(int n)
{
	if (n)
		descend(n - 1);
	sum += n;
}
} // namespace

template <typename T> PROBED T twice(T n)
{
	return 2 * n;
}

PROBED void leaves()
{
	longjmp(back, 1);
}

PROBED void jumps()
{
	leaves();
	sum += 1;
}

int main(int argc, char **argv)
{
	Wal wal;

	for (int n = 1; argc > 1 && n <= atoi(argv[1]); n++) {
		wal.append(n);
		wal.append("text", n);
		wal << n;
		wal.flush(n);
		syscall(SYS_getpid);
	}
	descend(2);
	sum += twice(3) + twice(4L);
	if (!setjmp(back))
		jumps();
	if (!setjmp(back))
		jumps();
}
