/* The text of a trace. The last byte picks how it is read. */
#include "fuzz.h"

#define WAYS 40

static const char *const texts[] = {
	"# tracer: function_graph\n"
	"# entries-in-buffer/entries-written: 9/12   #P:2\n"
	" 0)               |  vfs_read(file=0xffff8880, count=1, ...) { /* <-ksys_read+0x4/0x60 */\n"
	" 0) + 10.250 us   |    ext4_read [ext4](); /* ret=-22 */\n"
	" 0)   ==========> |\n"
	" 0)               |    /* sched_switch: prev_comm=a b prev_pid=1 prev_prio=120 "
	"prev_state=R+ ==> next_comm=c next_pid=2 next_prio=120 */\n"
	" ------------------------------------------\n"
	" 0)     a b-1      =>      c-2\n"
	"CPU:0 [LOST 3 EVENTS]\n"
	" 0) ! 120.5 us    |  } /* vfs_read ret=0x1 */\n",

	">     5.000001 |   1)    sh-7     |  d.h1. |               |  f() {\r\n"
	">     5.000002 |   1)    sh-7     |  d.h1. |   0.100 us    |    irq_enter();\r\n"
	">     5.000003 |   1)    sh-7     |  d.h1. |               |    /* B|7|x */\r\n"
	">     5.000004 |   1)    sh-7     |  d.h1. |   3.000 us    |  } /* f: cut */\r\n",

	"my sh-1-15 (   15) [000] ...1. 8.738773: tracing_mark_write: C|1|n|4\n"
	"   cat-15 (-----) [001] ..... 8.738774: vfs_read(count=3) <-ksys_read\n"
	"   cat-15 [001] 8.738775: <stack trace>\n => vfs_read+0x4/0x10\n => main (401000) /a\n"
	"   cat-15 [001] 8.738775: <user stack trace>\n =>  <00007f0000001000>\n"
	"   cat-15 [001] 8.738776: sys_read(fd: 3, buf: 0x7ffe0 \"a\", count: 0x10)\n"
	"   cat-15 [001] 8.738777: sys_read -> 0xfffffffffffffff5\n"
	"   cat-15 [001] 8.738778: p: (f+0x1/0x9 <- g) a=-1 s=\"x y\" vec=1 [action=TIMER]\n"
	"   cat-15 [001] 8.738779: block_rq_issue: 8,0 WS 4096 () 2048 + 8 [cat]\n"
	"[   9.1][ T1]  <idle>-0   0d..2. 17060us*: sys_enter: NR 0 (3, 4)\n",

	" 1) b-2 |               |  g() {\n"
	"a-1 [000] 1.000001: signal_deliver: sa_flags=10 p=000000000000001a\n"
	"a-1 [000] 1.000001: user_stack: <user stack trace >\n"
	"=> h (inlined) at a.h:3\n=> main (401000) /a at a.c:9\n=> [user stack cut short]\n"
	"a-1 [000] 1.000002: kernel_stack: <stack trace >\n"
	"=> f (ffffffff81000010)\n=> [kernel stack cut short]\n=> /a+0x10 (401010)\n"
	" 0) a-1 |   1.000 us    |  f();\n"
	" 0) a-1 |   2.000 us    |  f();\n",

	"cpus=2\n"
	"net:               sh-9  [000] 100: sched_switch: sh:9 [120] W ==> a:b:17 [120]\n"
	"                   sh-9  [001] 101: sched_wakeup: a:17 [120] success=1 CPU:003\n"
	"                   sh-9  [001] 102: funcgraph_entry: func=0xffffffff81000000 depth=0\n"
	"                   sh-9  [001] 103: funcgraph_exit:  # 1245.342 us |  }\n"
	"                   sh-9  [001] 104: kernel_stack: size=1 caller=ARRAY[1, 2, 3, 4, 5, 6, 7, 8]\n"
	"                   sh-9  [001] 105: bprint: f: hello\n"
	"net: CPU:1 [EVENTS DROPPED]\n",
	("<!DOCTYPE html>\n<script class=\"trace-data\" type=\"application/text\">\n"
	 "<7>-7 (-----) [000] ...1\t5.06: 0: E\n</script>\n"),
};

static void run(const unsigned char *data, size_t size)
{
	if (size)
		play_recording(data, size - 1, data[size - 1]);
}

static void seed(struct seeds *seeds)
{
	AUTO(buf) struct buf bytes = {0};

	for (size_t i = 0; i < ARRAY_SIZE(texts) * WAYS; i++) {
		bytes.len = 0;
		buf_puts(&bytes, texts[i / WAYS]);
		buf_putc(&bytes, (char)(i % WAYS));
		seeds_add(seeds, bytes.data, bytes.len);
	}
}

const struct fuzz_target text_target = {"text", run, seed};
