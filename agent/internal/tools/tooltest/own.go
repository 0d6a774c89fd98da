package tooltest

import (
	"bytes"
	"path/filepath"
	"testing"

	"belay/burpapi"
	"belay/config"
	"belay/internal/burptest"
	"belay/internal/demo"
	"belay/internal/demo/standin"
)

// ShopOnOwnExtension is Shop with belay's own extension, and with OptIn. The demo's stand-in only supplies the traffic.
func ShopOnOwnExtension(t testing.TB, burp burptest.Options) (*Bench, *burptest.Burp) {
	burp.Home = t.TempDir()
	own := burptest.Start(t, burp)
	b := &Bench{TB: t}
	d, err := demo.Start(standin.Options{})
	b.Must(err)
	t.Cleanup(func() { _ = d.Close() })
	for item, err := range burpapi.ReadExport(bytes.NewReader(d.Burp.SaveItems(d.Target)), "") {
		b.Must(err)
		own.Hold(item.Exchange)
	}
	own.SetScope(d.Target.URL("/"))
	b.Demo = d
	b.open(config.Paths{Links: filepath.Join(burp.Home, "links")}, OptIn)
	_, err = b.Engagement.Syncer.Sync(t.Context(), nil)
	b.Must(err)
	b.start()
	return b, own
}
