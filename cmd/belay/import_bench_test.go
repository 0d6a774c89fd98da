//go:build linux

package main

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"syscall"
	"testing"
	"time"

	"belay/config"
	"belay/internal/madeup"
)

// A cost is what a program took, from its start to its end.
type cost struct {
	cpu  time.Duration
	peak float64 // MB
}

func costOf(b *testing.B, command *exec.Cmd) cost {
	forgetPeak(b)
	if out, err := command.CombinedOutput(); err != nil {
		b.Fatalf("%v: %v: %s", command, err, out)
	}
	state := command.ProcessState
	return cost{state.UserTime() + state.SystemTime(), float64(state.SysUsage().(*syscall.Rusage).Maxrss<<10) / 1e6}
}

// forgetPeak resets this process's peak memory, which Linux would count towards that of a child.
func forgetPeak(b *testing.B) {
	debug.FreeOSMemory()
	must(b, os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
}

// A release is the path of belay as it is shipped. The test binary starts slower and is larger.
type release string

func buildRelease(b *testing.B) release {
	path := filepath.Join(b.TempDir(), "belay")
	build := exec.Command("go", "build", "-o", path, ".")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	costOf(b, build)
	return release(path)
}

func (r release) command(home string, args ...string) *exec.Cmd {
	command := exec.Command(string(r), append([]string{"--burp", config.BurpOff}, args...)...)
	command.Env = append(os.Environ(), "BELAY_HOME="+home)
	return command
}

func trafficFile(b *testing.B, count int, format string) string {
	write := map[string]func(io.Writer, int) error{"har": madeup.WriteHAR, "burp-xml": madeup.WriteBurpXML}[format]
	return streamedFile(b, func(w io.Writer) { must(b, write(w, count)) })
}

// BenchmarkImport reads 100,000 exchanges. Growth is its time over that for 10,000, which is the mean of five runs.
func BenchmarkImport(b *testing.B) {
	belay, har := buildRelease(b), trafficFile(b, 100_000, "har")
	const load = "import json, sys; json.load(open(sys.argv[1], encoding='utf-8'))"
	python := costOf(b, exec.Command(program(b, "python3"), "-c", load, har))
	report := func(b *testing.B, c cost) {
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(c.cpu.Seconds(), "cpu-s")
		b.ReportMetric(c.cpu.Seconds()/python.cpu.Seconds(), "x-python")
		b.ReportMetric(c.peak, "peak-MB")
	}
	for _, format := range []string{"har", "burp-xml"} {
		b.Run(format, func(b *testing.B) {
			const runs = 5
			small, large := trafficFile(b, 10_000, format), har
			if format != "har" {
				large = trafficFile(b, 100_000, format)
			}
			for b.Loop() {
				whole, tenths := costOf(b, belay.command(b.TempDir(), "import", large)), time.Duration(0)
				for range runs {
					tenths += costOf(b, belay.command(b.TempDir(), "import", small)).cpu
				}
				report(b, whole)
				b.ReportMetric(whole.cpu.Seconds()/(tenths/runs).Seconds(), "growth")
			}
		})
	}
	b.Run("mitmdump", func(b *testing.B) {
		for b.Loop() {
			args := []string{"--quiet", "--no-server", "--set", "confdir=" + b.TempDir(), "--rfile", har}
			report(b, costOf(b, exec.Command(program(b, "mitmdump"), args...)))
		}
	})
}
