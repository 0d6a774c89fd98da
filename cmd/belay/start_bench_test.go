//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
)

// A ptyProgram runs on a terminal of its own, as in a tmux pane.
type ptyProgram struct {
	*testing.B
	command  *exec.Cmd
	terminal *os.File
}

// startUntilDrawn starts a program and returns once it has drawn a text.
func startUntilDrawn(b *testing.B, command *exec.Cmd, text string) ptyProgram {
	command.Env = append(command.Environ(), "TERM=tmux-256color")
	terminal, err := pty.StartWithSize(command, &pty.Winsize{Cols: 120, Rows: 30})
	must(b, err)
	w := ptyProgram{B: b, command: command, terminal: terminal}
	b.Cleanup(w.end)
	defer time.AfterFunc(time.Minute, func() { _ = command.Process.Kill() }).Stop()
	var drawn bytes.Buffer
	for buffer := make([]byte, 64<<10); !bytes.Contains(drawn.Bytes(), []byte(text)); {
		n, err := terminal.Read(buffer)
		drawn.Write(buffer[:n])
		if err != nil {
			b.Fatalf("%v ended before it drew %q: %q", command, text, &drawn)
		}
	}
	return w
}

func (w ptyProgram) end() {
	_ = w.command.Process.Kill()
	_ = w.command.Wait()
	_ = w.terminal.Close()
}

// cpu returns the CPU time so far. Only the scheduler's statistics have it more finely than in ticks.
func (w ptyProgram) cpu() (total time.Duration) {
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", w.command.Process.Pid))
	must(w, err)
	if len(threads) == 0 {
		w.Skip("this kernel keeps no scheduler statistics")
	}
	for _, path := range threads {
		var nanoseconds int64
		record, _ := os.ReadFile(path) // a thread may have ended
		_, _ = fmt.Sscan(string(record), &nanoseconds)
		total += time.Duration(nanoseconds)
	}
	return total
}

func (w ptyProgram) residentMB() float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", w.command.Process.Pid))
	_, rest, _ := strings.Cut(string(status), "VmRSS:")
	var kibibytes float64
	_, unread := fmt.Sscan(rest, &kibibytes)
	must(w, errors.Join(err, unread))
	return kibibytes * 1024 / 1e6
}

// measureIdle waits for the program to finish its start, then reports what it does in ten seconds without a key.
func (w ptyProgram) measureIdle() {
	const warmUp, idle = 3 * time.Second, 10 * time.Second
	idleFrom := time.Now().Add(warmUp)
	redrawn := make(chan int)
	go func() {
		total := 0
		for buffer, err := make([]byte, 64<<10), error(nil); err == nil; {
			var n int
			n, err = w.terminal.Read(buffer)
			if time.Now().After(idleFrom) {
				total += n
			}
		}
		redrawn <- total
	}()
	time.Sleep(warmUp)
	before := w.cpu()
	time.Sleep(idle)
	w.ReportMetric(100*(w.cpu()-before).Seconds()/idle.Seconds(), "rest-cpu-%")
	w.ReportMetric(w.residentMB(), "rest-MB")
	must(w, w.command.Process.Kill())
	w.ReportMetric(float64(<-redrawn), "rest-bytes-drawn")
}

// firstFrame returns the medians of nine starts: the time by the clock, and that of all cores, with their work in the background.
func firstFrame(start func() ptyProgram) (wall, cpu time.Duration) {
	var walls, cpus [9]time.Duration
	for i := range walls {
		started := time.Now()
		w := start()
		walls[i], cpus[i] = time.Since(started), w.cpu()
		w.end()
	}
	slices.Sort(walls[:])
	slices.Sort(cpus[:])
	return walls[len(walls)/2], cpus[len(cpus)/2]
}

// BenchmarkStart measures the first frame, and the screen at rest. mitmproxy has no flows to load.
// In "100k-unchecked" the local checks are still at work.
func BenchmarkStart(b *testing.B) {
	belay := buildRelease(b)
	empty, full, unchecked, confdir := b.TempDir(), b.TempDir(), b.TempDir(), b.TempDir()
	costOf(b, belay.command(full, "import", trafficFile(b, 100_000, "har")))
	must(b, os.CopyFS(unchecked, os.DirFS(full)))
	costOf(b, belay.command(full, "scan"))
	mitmproxy := func(b *testing.B) ptyProgram {
		return startUntilDrawn(b, exec.Command(program(b, "mitmproxy"), "--no-server", "--set", "confdir="+confdir), "Flows")
	}
	on := func(home string) func(*testing.B) ptyProgram {
		return func(b *testing.B) ptyProgram { return startUntilDrawn(b, belay.command(home), "F1") }
	}
	var mitmproxyCPU time.Duration
	for _, c := range []struct {
		name  string
		start func(*testing.B) ptyProgram
	}{{"mitmproxy", mitmproxy}, {"empty", on(empty)}, {"100k", on(full)}, {"100k-unchecked", on(unchecked)}} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				wall, cpu := firstFrame(func() ptyProgram { return c.start(b) })
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(wall.Seconds()*1000, "frame-ms")
				b.ReportMetric(cpu.Seconds()*1000, "frame-cpu-ms")
				if c.name == "mitmproxy" {
					mitmproxyCPU = cpu
				} else if mitmproxyCPU > 0 {
					b.ReportMetric(mitmproxyCPU.Seconds()/cpu.Seconds(), "x-faster")
				}
				c.start(b).measureIdle()
			}
		})
	}
}
