package ingest_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"belay/internal/demo/standin"
	"belay/internal/ingest"
)

// saved writes what Burp's "Save items" does. The entry named "bad" is damaged.
func saved(names ...string) string {
	var file strings.Builder
	for _, name := range names {
		request := base64.StdEncoding.EncodeToString(get(name))
		if name == "bad" {
			request = "!!"
		}
		fmt.Fprintf(&file, `<item><time>Tue Jul 22 10:25:17 UTC 2025</time><url>http://shop.example/%s</url>
<host>shop.example</host><port>80</port><protocol>http</protocol>
<request base64="true">%s</request><response base64="true">%s</response></item>`,
			name, request, base64.StdEncoding.EncodeToString(ok(name)))
	}
	return `<?xml version="1.0"?><items burpVersion="2025.6">` + file.String() + "</items>"
}

func (r *fixture) importing(file string, want ingest.Imported) {
	r.Helper()
	var warnings []string
	got, err := ingest.Import(r.Context(), r.store, strings.NewReader(file), func(w string) { warnings = append(warnings, w) })
	if err != nil || got != want || len(warnings) != want.Skipped {
		r.Fatalf("imported %+v, %v, with warnings %q; want %+v", got, err, warnings, want)
	}
}

func TestImportingTwiceAddsNothing(t *testing.T) {
	t.Parallel()
	r := newFixture(t, standin.Options{})
	names := append(numbered(2010), "0") // the twins are in different batches
	r.importing(saved(names...), ingest.Imported{Added: len(names)})
	r.importing(saved(names...), ingest.Imported{Known: len(names)})
	r.holds(names...)
}

func TestCancelledImportKeepsWhatItCountedAndGoesOnLater(t *testing.T) {
	t.Parallel()
	r := newFixture(t, standin.Options{})
	names := numbered(2010)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	// The warning comes after the first batch, and before the end.
	file := saved(slices.Insert(numbered(2010), 2005, "bad")...)
	got, err := ingest.Import(ctx, r.store, strings.NewReader(file), func(string) { cancel() })
	if !errors.Is(err, context.Canceled) || got.Added == 0 || got.Added == len(names) {
		t.Fatalf("imported %+v, %v; want a part of the file and a cancel", got, err)
	}
	r.holds(names[:got.Added]...)
	r.importing(saved(names...), ingest.Imported{Added: len(names) - got.Added, Known: got.Added})
	r.holds(names...)
}

func TestBadEntryIsSkipped(t *testing.T) {
	t.Parallel()
	r := newFixture(t, standin.Options{})
	r.importing(saved("a", "bad", "b"), ingest.Imported{Added: 2, Skipped: 1})
	r.holds("a", "b")
}

func TestCutFileKeepsItsWholeEntries(t *testing.T) {
	t.Parallel()
	r := newFixture(t, standin.Options{})
	file := saved("a", "b", "c")
	got, err := ingest.Import(t.Context(), r.store, strings.NewReader(file[:len(file)-40]), func(string) {})
	if err == nil || got != (ingest.Imported{Added: 2}) {
		t.Fatalf("imported %+v, %v; want two entries and an error", got, err)
	}
	r.importing(file, ingest.Imported{Added: 1, Known: 2})
	r.holds("a", "b", "c")
}

func TestExportAndLiveHistoryShareTheirExchanges(t *testing.T) {
	t.Parallel()
	r := newFixture(t, standin.Options{})
	r.browse("a")
	r.sync(ingest.Pulled{Added: 1})
	r.importing(saved("a", "b"), ingest.Imported{Added: 1, Known: 1})
	r.browse("b")
	r.sync(ingest.Pulled{})
	r.isIdleWith("a", "b")
	if x := r.exchange(1); x.Guessed || x.Target.URL("/a") != "http://shop.example/a" {
		t.Errorf("the export did not settle the guess: %v", x.Target)
	}
}
