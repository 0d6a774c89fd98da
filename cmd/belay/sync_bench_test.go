package main

import (
	"os"
	"os/exec"
	"testing"

	"belay/burpapi"
	"belay/internal/demo/standin"
)

// BenchmarkFirstSync pulls 10,000 items. The stand-in runs here, so the CPU time is belay's alone.
func BenchmarkFirstSync(b *testing.B) {
	for name, options := range map[string]standin.Options{"portswigger": {}, "agent": {Agent: &standin.Agent{}}} {
		b.Run(name, func(b *testing.B) {
			burp := burpWithTraffic(b, options, "10000")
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

func burpWithTraffic(b *testing.B, options standin.Options, count string) *standin.Burp {
	maker := exec.Command(shared(b, "tools/make-traffic"), "--count", count, "--format", "har")
	har, err := maker.StdoutPipe()
	must(b, err)
	must(b, maker.Start())
	burp, err := standin.Start(options)
	must(b, err)
	b.Cleanup(func() { _ = burp.Close() })
	for item, err := range burpapi.ReadExport(har, "") {
		must(b, err)
		burp.Add(item.Exchange.Request, item.Exchange.Response)
	}
	must(b, maker.Wait())
	return burp
}
