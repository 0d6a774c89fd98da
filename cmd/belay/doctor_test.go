package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/demo/standin"
	"belay/internal/porttest"
)

func TestDoctorChecksTheListener(t *testing.T) {
	t.Parallel()
	burp, err := standin.Start(standin.Options{})
	must(t, err)
	defer func() { _ = burp.Close() }()
	listener, err := burp.Listen()
	must(t, err)
	home := t.TempDir()
	for want, keys := range map[string]string{
		"ok   listener it answers":                         fmt.Sprintf("proxy = %q", listener),
		"FAIL listener cannot reach Burp: nothing answers": fmt.Sprintf("proxy = %q", porttest.Free(t)),
		"FAIL listener cannot read the certificate":        fmt.Sprintf("proxy = %q\nca = %q", listener, filepath.Join(home, "none")),
	} {
		must(t, os.WriteFile(filepath.Join(home, "config.toml"), []byte("[burp]\nurl = 'off'\nsend = 'proxy'\n"+keys), 0o600))
		command := exec.Command("belay", "doctor")
		command.Env = append(os.Environ(), "BELAY_HOME="+home, "CLICOLOR_FORCE=0")
		if out, err := command.CombinedOutput(); !strings.Contains(string(out), want) || (err == nil) != strings.HasPrefix(want, "ok") {
			t.Errorf("wanted %q, got %v:\n%s", want, err, out)
		}
	}
}
