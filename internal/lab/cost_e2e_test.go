//go:build e2e && unix

package lab_test

import (
	"syscall"
	"testing"
	"time"
)

// A cost is the CPU time that a tool took for some bytes.
type cost struct {
	bytes int
	cpu   time.Duration
}

func (c *cost) add(bytes int, cpu time.Duration) {
	c.bytes += bytes
	c.cpu += cpu
}

func (c *cost) megabytesPerSecond() float64 { return float64(c.bytes) / 1e6 / c.cpu.Seconds() }

// cpuTime returns what this process has used so far, without its children.
func cpuTime(t testing.TB) time.Duration {
	var usage syscall.Rusage
	must(t, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
