package main

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"belay/internal/burptest"
	"belay/internal/demo/standin"
	"belay/internal/madeup"
)

// BenchmarkFirstSync pulls 10,000 items. The stand-in runs here, so the CPU time is belay's alone.
func BenchmarkFirstSync(b *testing.B) {
	for name, options := range map[string]standin.Options{"portswigger": {}, "agent": {Agent: &standin.Agent{}}} {
		b.Run(name, func(b *testing.B) {
			burp := burpWithTraffic(b, options, 10_000)
			for b.Loop() {
				sync := exec.Command("belay", "sync", "--burp", burp.URL())
				sync.Env = append(os.Environ(), "BELAY_HOME="+b.TempDir())
				if out, err := sync.CombinedOutput(); err != nil {
					b.Fatalf("%v: %s", err, out)
				}
				b.ReportMetric((sync.ProcessState.UserTime() + sync.ProcessState.SystemTime()).Seconds(), "cpu-s")
			}
		})
	}
}

func burpWithTraffic(b *testing.B, options standin.Options, count int) *standin.Burp {
	burp, err := standin.Start(options)
	must(b, err)
	b.Cleanup(func() { _ = burp.Close() })
	for x := range madeup.Exchanges(count) {
		burp.Add(x.Request, x.Response)
	}
	return burp
}

// BenchmarkFirstSyncThroughTheExtension pulls through the real JAR. The time is that of both processes, and the heap is the
// JVM's, with the fake Burp in it.
func BenchmarkFirstSyncThroughTheExtension(b *testing.B) {
	for _, count := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			burp := burptest.Start(b, burptest.Options{Home: b.TempDir()})
			for x := range madeup.Exchanges(count) {
				burp.Hold(x)
			}
			for b.Loop() {
				burp = restartUntimed(b, burp)
				before := burp.Stat("cpuMillis")
				sync := commandIn(burp.Home, "belay", "sync", "--engagement", rand.Text())
				if out, err := sync.CombinedOutput(); err != nil || !bytes.Contains(out, fmt.Append(nil, count, " added")) {
					b.Fatalf("%v: %s", err, out)
				}
				b.StopTimer()
				b.ReportMetric((sync.ProcessState.UserTime() + sync.ProcessState.SystemTime()).Seconds(), "belay-cpu-s")
				b.ReportMetric(float64(burp.Stat("cpuMillis")-before)/1000, "jvm-cpu-s")
				b.ReportMetric(float64(burp.Stat("peakHeap"))/1e6, "peak-heap-MB")
				b.StartTimer()
			}
		})
	}
}

// restartUntimed gives each sync a JVM that has compiled nothing yet.
func restartUntimed(b *testing.B, burp *burptest.Burp) *burptest.Burp {
	b.StopTimer()
	defer b.StartTimer()
	return burp.Restart()
}
