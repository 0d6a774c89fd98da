//go:build unix

package agent

import (
	"fmt"
	"runtime"
	"syscall"
	"testing"
	"time"
)

// BenchmarkLongChat measures the ten turns up to turn 40 and up to turn 400, both past the size of the context.
// It then measures a restart with the chat open, and the first turn after it.
func BenchmarkLongChat(b *testing.B) {
	const measured = 10
	for _, turns := range []int{40, 400} {
		b.Run(fmt.Sprint(turns), func(b *testing.B) {
			for b.Loop() {
				c := newLongChat(b, 32_000)
				c.goOnUntil(turns - measured)
				reportCost(b, "turn", measured, c.takeTurn)
				b.ReportMetric(float64(len(c.lastRequest().body))/1000, "request-kB")
				reportCost(b, "restart", 1, c.resume)
				reportCost(b, "resumed", 1, c.takeTurn)
			}
		})
	}
}

// reportCost reports the CPU time and the allocated bytes of do, as the mean of some runs.
func reportCost(b *testing.B, name string, runs int, do func()) {
	runtime.GC()
	start := cpuTime(b)
	allocated := allocatedBy(func() {
		for range runs {
			do()
		}
	})
	b.ReportMetric((cpuTime(b)-start).Seconds()*1000/float64(runs), name+"-ms")
	b.ReportMetric(allocated/1e6/float64(runs), name+"-MB")
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
