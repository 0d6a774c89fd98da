package checks

import (
	"slices"
	"testing"

	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/store"
)

func withCWE(t *testing.T, st *store.Store, cwe int) []finding.Finding {
	return slices.DeleteFunc(must(st.Findings.All(t.Context())), func(f finding.Finding) bool { return f.CWE != cwe })
}

func TestLeadsFoldOnceTheirEndpointIsLearned(t *testing.T) {
	const definition = "application/json\r\n\r\n" + `{"openapi":"3.0.0","paths":{"/repos/{owner}/issues/{index}":{"get":{}}}}`
	st := open(t, t.TempDir())
	add(t, st, "/repos/alice/issues/1", record)
	bobs := add(t, st, "/repos/bob/issues/2", record)
	wantChecked(t, st, "", 2)
	first := withCWE(t, st, 639)[0].ID
	add(t, st, "/openapi.json", definition)
	add(t, st, "/repos/carol/issues/3", record)
	done := must(Run(t.Context(), st, store.Query{}, func(Progress) {}))
	leads := withCWE(t, st, 639)
	if len(leads) != 1 || leads[0].ID != first || leads[0].Count != 3 || leads[0].Path != "/repos/{owner}/issues/{index}" {
		t.Fatalf("%+v", leads)
	}
	if len(done.Fresh) != 0 {
		t.Errorf("told as new: %+v", done.Fresh)
	}

	proof := finding.Finding{
		Key: finding.KeyOf("idor", leads[0].Target, "GET", "/repos/bob/issues/{id}"), Title: "Proved", Confidence: 90, CWE: 639,
		Target: leads[0].Target, Path: "/repos/bob/issues/{id}", Source: finding.Check,
		Evidence: []finding.Evidence{{Exchange: bobs, Part: finding.Response}},
	}
	ids := must(Record(t.Context(), st, proof))
	raised := withCWE(t, st, 639)
	if len(raised) != 1 || ids[0] != first || raised[0].Title != "Proved" || raised[0].Path != leads[0].Path {
		t.Errorf("ids %v: %+v", ids, raised)
	}
}

func TestAFormsLeadWaitsForItsSubmission(t *testing.T) {
	st := open(t, t.TempDir())
	add(t, st, "/account", "text/html\r\n\r\n<form method=post action=/orders/41/note></form>")
	wantChecked(t, st, "", 1)
	if lead := withCWE(t, st, 352)[0]; lead.Path != "/orders/{id}/note" || lead.Trial != (finding.Trial{Check: "csrf"}) {
		t.Fatalf("%+v", lead)
	}
	post := must(st.Exchanges.Add(t.Context(), httpmsg.Exchange{
		Target: httpmsg.Target{Host: "shop.example", Port: 443, TLS: true}, Source: httpmsg.FromHAR,
		Request: []byte("POST /orders/42/note HTTP/1.1\r\n\r\n"), Response: []byte("HTTP/1.1 200 OK\r\n\r\n"),
	}))
	wantChecked(t, st, "", 1)
	if lead := withCWE(t, st, 352)[0]; lead.Trial.Exchange != post {
		t.Errorf("%+v", lead.Trial)
	}
}
