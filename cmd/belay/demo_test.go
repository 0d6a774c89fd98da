package main

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"belay/config"
)

func TestTheDemoTakesOnlyALoopbackAddressFromTheSettingsOfServers(t *testing.T) {
	for listen, want := range map[string]string{"localhost:0": "localhost:0", "0.0.0.0:0": "", "https://localhost:0": ""} {
		home := t.TempDir()
		t.Setenv("BELAY_HOME", home)
		text := "burp.send = 'proxy'\n[serve]\nenabled = true\nexternal = true\ntoken_env = 'MINE'\nlisten = '" + listen + "'"
		must(t, os.WriteFile(filepath.Join(home, "config.toml"), []byte(text), 0o600))
		w := &workspace{flags: &globalFlags{engagement: "default", demo: true}}
		must(t, w.open(t.Context(), readWrite))
		must(t, w.closers.closeAll())
		if !reflect.DeepEqual(w.Settings.Serve, config.Serve{Listen: want}) || w.Settings.Burp.Send == "proxy" {
			t.Errorf("with %s the demo has %+v and %+v", listen, w.Settings.Serve, w.Settings.Burp)
		}
	}
}
