/*
 * inlined: makes three marks. The functions in brackets are inlined, and the others are not.
 *
 *	1	main, serve, [handle], [parse], [mark]
 *	2	main, serve, [handle], [reply], flush, [mark]
 *	3	main, serve, [mark]
 */
#include "workload.h"

#define INLINED __attribute__((always_inline)) static inline
#define KEPT __attribute__((noinline, used)) static

KEPT void flush(void)
{
	mark(2);
}

INLINED void parse(void)
{
	mark(1);
}

INLINED void reply(void)
{
	flush();
}

INLINED void handle(void)
{
	parse();
	reply();
}

KEPT void serve(void)
{
	handle();
	mark(3);
}

int main(void)
{
	serve();
	return 0;
}
