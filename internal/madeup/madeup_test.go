package madeup

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"

	"belay/burpapi"
	"belay/internal/httpmsg"
)

func TestEachFormatHoldsTheSameExchanges(t *testing.T) {
	const count = 500
	want := slices.Collect(Exchanges(count))
	var xml bytes.Buffer
	if err := WriteBurpXML(&xml, count); err != nil {
		t.Fatal(err)
	}
	for format, export := range map[string]io.Reader{"HAR": HAR(count), "XML": &xml} {
		read := 0
		for item, err := range burpapi.ReadExport(export, "") {
			got, made := item.Exchange, want[read]
			if err != nil || got.Partial.Any() || got.Target != made.Target ||
				!bytes.Equal(got.Request, made.Request) || !bytes.Equal(got.Response, made.Response) {
				t.Fatalf("%s: exchange %d is\n%s\n%s\nwith the error %v", format, read, got.Request, got.Response, err)
			}
			read++
		}
		if read != count {
			t.Errorf("%s has %d exchanges", format, read)
		}
	}
}

func TestTheTrafficIsAsThePackageSays(t *testing.T) {
	const count = 2000
	size, hosts := 0, map[string]int{}
	for x := range Exchanges(count) {
		size += len(x.Request) + len(x.Response)
		hosts[x.Target.Host]++
	}
	thirdParty := hosts["pay.partner.test"] + hosts["stats.metrics.test"]
	if each := size / count; each < 4000 || each > 5000 || len(hosts) != 7 || thirdParty < count/30 || thirdParty > count/15 {
		t.Errorf("%d bytes an exchange, on %v", each, hosts)
	}
}

func TestABodyHasItsSizeAndItsFormat(t *testing.T) {
	const size = 50_000
	for _, kind := range Bodies() {
		var raw bytes.Buffer
		err := kind.Write(&raw, size)
		body := httpmsg.Parse(raw.Bytes()).Body
		if err != nil || len(body) < size || len(body) > size+1000 || json.Valid(body) != strings.HasPrefix(kind.Name, "json") {
			t.Errorf("%s: %d bytes, %v:\n%.300s", kind.Name, len(body), err, body)
		}
	}
}
