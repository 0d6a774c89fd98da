package burpapi_test

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"belay/burpapi"
	"belay/internal/httpmsg"
	"belay/internal/samples"
)

func sampleFile(t *testing.T, name string) []byte {
	t.Helper()
	return samples.Read(t, "samples/"+name)
}

func sampleItems(t *testing.T, name string) []burpapi.Item {
	t.Helper()
	var items []burpapi.Item
	for item, err := range burpapi.ReadExport(bytes.NewReader(sampleFile(t, name)), "") {
		if err != nil || item.Skipped != nil {
			t.Fatalf("%s: %v, %v", name, err, item.Skipped)
		}
		items = append(items, item)
	}
	return items
}

func TestExportSamples(t *testing.T) {
	for _, row := range strings.Split(strings.TrimSpace(string(sampleFile(t, "expected.tsv"))), "\n")[1:] {
		name, want, _ := strings.Cut(row, "\t")
		items, got := sampleItems(t, name), "0\t-\t-\t-"
		if x := items[0].Exchange; items[0].Scope == nil {
			status := strconv.Itoa(httpmsg.Parse(x.Response).Status())
			if len(x.Response) == 0 {
				status = "none"
			}
			got = fmt.Sprintf("%d\t%s\t%s\t%s", len(items), httpmsg.Parse(x.Request).Method(),
				x.Target.URL(httpmsg.Parse(x.Request).Path()), status)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
		for _, item := range items {
			if (item.Warning != "") != strings.Contains(name, "bad-gzip") || item.Scope == nil && item.Exchange.Time.IsZero() {
				t.Errorf("%s: warning %q, note %q", name, item.Warning, item.Exchange.Note)
			}
		}
	}
}

func TestOnlySamplesThatLackABodyArePartial(t *testing.T) {
	var partial []string
	for _, row := range strings.Split(strings.TrimSpace(string(sampleFile(t, "expected.tsv"))), "\n")[1:] {
		name, _, _ := strings.Cut(row, "\t")
		for i, item := range sampleItems(t, name) {
			if x := item.Exchange; x.Partial.Any() || x.Stripped {
				partial = append(partial, fmt.Sprint(name, " ", i+1, ": ", x.Partial))
			}
		}
	}
	want := []string{"chrome-119-h3.har 1: partial response", "playwright-1.39-attached.har 1: partial response"}
	if !slices.Equal(partial, want) {
		t.Errorf("got %q", partial)
	}
}

func TestExportTwinsAreEqual(t *testing.T) {
	plain, encoded := sampleItems(t, "burp-1.6-twin-plain.xml"), sampleItems(t, "burp-1.6-twin-base64.xml")
	if x := plain[0].Exchange; !reflect.DeepEqual(plain, encoded) || len(x.Request) != 300 || len(x.Response) != 3475 {
		t.Errorf("the twins differ; the plain one has %d and %d bytes", len(x.Request), len(x.Response))
	}
}

func TestExportEndsWithItsError(t *testing.T) {
	const entry = `{"request":{"method":"GET","url":"http://a.test/"}},`
	var failed []bool
	for _, err := range burpapi.ReadExport(strings.NewReader(`{"log":{"entries":[`+entry+entry), "") {
		failed = append(failed, err != nil)
	}
	if !reflect.DeepEqual(failed, []bool{false, false, true}) {
		t.Errorf("got %v", failed)
	}
	// Yielding after a break would panic.
	for _, err := range burpapi.ReadExport(strings.NewReader(`{"log":{"entries":[`+entry+entry), "") {
		if err != nil {
			t.Error(err)
		}
		break
	}
}
