// gopher: calls sum(1, ..., 10), and classify(n) for n from -1 to 1, which returns -7, 0 and 7 from
// three places. A goroutine then calls deep(40), which recurses to 0 with frames that make its stack
// grow. Last, four goroutines each call nap(), which sleeps for 50 ms. It prints "done".
package main

import (
	"os"
	"sync"
	"time"
)

//go:noinline
func sum(a, b, c, d, e, f, g, h, i, j int) int {
	return a + b + c + d + e + f + g + h + i + j
}

type Sign struct{ scale int }

//go:noinline
func (s *Sign) classify(n int) int {
	if n < 0 {
		return -s.scale
	}
	if n == 0 {
		return 0
	}
	return s.scale
}

//go:noinline
func deep(n int) int {
	var frame [300]int

	if n == 0 {
		return 0
	}
	frame[n] = deep(n - 1)
	return frame[n] + frame[n+1] + 1
}

//go:noinline
func nap() {
	time.Sleep(50 * time.Millisecond)
}

func run(count int, work func()) {
	var group sync.WaitGroup

	group.Add(count)
	for i := 0; i < count; i++ {
		go func() {
			work()
			group.Done()
		}()
	}
	group.Wait()
}

func main() {
	sum(1, 2, 3, 4, 5, 6, 7, 8, 9, 10)
	for n := -1; n <= 1; n++ {
		(&Sign{7}).classify(n)
	}
	run(1, func() { deep(40) })
	run(4, nap)
	os.Stdout.WriteString("done\n")
}
