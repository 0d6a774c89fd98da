package local_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"belay/agent/internal/checks"
	"belay/internal/demo"
	"belay/internal/demo/shop"
	"belay/internal/demo/standin"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/ingest"
	"belay/internal/store"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// checkShop visits every route of a shop, and checks Burp's export of that.
func checkShop(t *testing.T, start func(standin.Options) (*demo.Demo, error)) (*store.Store, []finding.Finding) {
	t.Helper()
	d, err := start(standin.Options{})
	must(t, err)
	t.Cleanup(func() { must(t, d.Close()) })
	must(t, d.BrowseFurther())
	st, err := store.OpenMemory(t.Context())
	must(t, err)
	t.Cleanup(func() { must(t, st.Close()) })
	_, err = ingest.Import(t.Context(), st, bytes.NewReader(d.Burp.SaveItems(d.Target)), func(warning string) { t.Error(warning) })
	must(t, err)
	done, err := checks.Run(t.Context(), st, store.Query{}, func(checks.Progress) {})
	must(t, err)
	if done.Checked < 20 {
		t.Fatalf("only %d exchanges were checked", done.Checked)
	}
	found, err := st.Findings.All(t.Context())
	must(t, err)
	for i := range found {
		found[i], err = st.Findings.Get(t.Context(), found[i].ID)
		must(t, err)
	}
	return st, found
}

func TestTheShopsFlawsAreFoundAndNoOthers(t *testing.T) {
	st, found := checkShop(t, demo.Start)
	shows := func(f finding.Finding, flaw shop.Flaw) bool {
		x, err := st.Exchanges.Get(t.Context(), f.Evidence[0].Exchange)
		must(t, err)
		return f.Severity > finding.Info && f.CWE == flaw.CWE && strings.HasPrefix(httpmsg.Parse(x.Request).Path(), flaw.Path)
	}
	for _, flaw := range shop.Flaws() {
		if !flaw.Active && !slices.ContainsFunc(found, func(f finding.Finding) bool { return shows(f, flaw) }) {
			t.Errorf("missed %s", flaw.Name)
		}
	}
	for _, f := range found {
		if f.Severity > finding.Info && !slices.ContainsFunc(shop.Flaws(), func(flaw shop.Flaw) bool { return shows(f, flaw) }) {
			t.Errorf("not planted: %s at %s", f.Title, f.Path)
		}
	}
}

func TestTheHardenedShopHasNothingAboveInfo(t *testing.T) {
	_, found := checkShop(t, demo.StartHardened)
	for _, f := range found {
		if f.Severity > finding.Info {
			t.Errorf("%s at %s: %s", f.Title, f.Path, f.Observed)
		}
	}
}

func TestAFaultOfTheWholeHostIsOneFindingWithACount(t *testing.T) {
	_, found := checkShop(t, demo.Start)
	found = slices.DeleteFunc(found, func(f finding.Finding) bool {
		return !strings.Contains(f.Observed, "no Content-Security-Policy")
	})
	// The home page, search, reviews and newsletter, and the login form twice. The export has no catalogue.
	if len(found) != 1 || found[0].Count != 6 || found[0].Path != "" {
		t.Errorf("%+v", found)
	}
}
