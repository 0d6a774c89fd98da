package standin

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"strings"
	"time"

	"belay/internal/httpmsg"
)

// SaveItems is Burp's "Save items" on the rows that the extension gives whole,
// all of which went to target. Unlike live history, an export records the scheme.
func (b *Burp) SaveItems(target httpmsg.Target) []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	encode := base64.StdEncoding.EncodeToString
	file := bytes.NewBufferString("<?xml version=\"1.0\"?>\n<items burpVersion=\"stand-in\">\n")
	for _, r := range b.history {
		if b.options.Agent != nil || !strings.Contains(b.listItem(r.fields()), cutMark) {
			fmt.Fprintf(file, `<item><time>%s</time><host>%s</host><port>%d</port><protocol>%s</protocol>`+
				`<request base64="true">%s</request><response base64="true">%s</response></item>`+"\n",
				time.Now().UTC().Format(time.UnixDate), target.Host, target.Port, target.Scheme(), encode(r.request), encode(r.response))
		}
	}
	file.WriteString("</items>\n")
	return file.Bytes()
}
