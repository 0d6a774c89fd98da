package briefing

import (
	"errors"
	"os"
	"os/exec"
	"testing"

	"belay/agent/internal/tools/tooltest"
	"belay/internal/ingest"
)

// importFrom stores the HAR file that a program prints.
func importFrom(b *tooltest.Bench, program *exec.Cmd) {
	har, err := program.StdoutPipe()
	if err != nil || program.Start() != nil {
		b.Skip("needs ", program.Path)
	}
	_, err = ingest.Import(b.Context(), b.Store, har, func(string) {})
	b.Must(errors.Join(err, program.Wait()))
}

func TestTheTechnologyOfRealApplications(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		"gitea":     " runs Gitea\n",
		"django":    " runs Django, WSGIServer/0.2 CPython/3.12.15\n",
		"wordpress": " runs WordPress 6.1.17, PHP/8.2.37\n",
	} {
		path := "../../../../shared/real/" + name + ".har.xz"
		if _, err := os.Stat(path); err != nil {
			t.Skip("../shared is absent")
		}
		b := tooltest.Offline(t)
		importFrom(b, exec.Command("xz", "-dc", path))
		b.WantIn(brief(b), want)
	}
}

// BenchmarkBriefing times the start of a turn on 100,000 exchanges.
func BenchmarkBriefing(b *testing.B) {
	bench := tooltest.Offline(b, scoped([]string{"*.shop.example"}, "www.shop.example/logout"))
	importFrom(bench, exec.Command("../../../../shared/tools/make-traffic", "--count", "100000", "--format", "har"))
	bench.WantIn(brief(bench), "captured: about 9")
	for b.Loop() {
		brief(bench)
	}
}
