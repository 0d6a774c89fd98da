package ingest_test

import (
	"encoding/base64"
	"errors"
	"strings"
	"testing"

	"belay/burpapi"
	"belay/internal/demo/standin"
	"belay/internal/httpmsg"
	"belay/internal/ingest"
)

func chat(body string) []byte {
	return []byte("POST /v1/messages HTTP/2\r\nHost: llm.example\r\nuser-agent: " + httpmsg.ModelAgent + "\r\n\r\n" + body)
}

func TestSyncSkipsRequestsToTheModel(t *testing.T) {
	t.Parallel()
	bothGenerations(t, func(r *fixture) {
		r.browse("a")
		r.burp.Add(chat("short"), ok("reply"))
		r.burp.Add(chat(strings.Repeat("long enough to be cut ", 999)), ok("reply"))
		r.burp.Add(chat("in flight"), nil)
		r.sync(ingest.Pulled{Added: 1})
		r.burp.Add(get("b"), ok("User-Agent: "+httpmsg.ModelAgent))
		r.sync(ingest.Pulled{Added: 1})
		r.isIdleWith("a", "b")
	})
}

func TestARequestToTheModelDoesNotIdentifyAProject(t *testing.T) {
	r := newFixture(t, standin.Options{})
	r.burp.Add(chat("same"), ok("same"))
	r.browse("a")
	r.sync(ingest.Pulled{Added: 1})
	r.restartBurp()
	r.burp.Add(chat("same"), ok("same"))
	r.browse("other")
	r.must(r.syncer.Release())
	r.open(r.store.Dir())
	if _, err := r.syncer.Sync(t.Context(), nil); !errors.Is(err, burpapi.ErrOtherProject) {
		t.Errorf("got %v", err)
	}
}

func TestImportSkipsRequestsToTheModel(t *testing.T) {
	t.Parallel()
	r := newFixture(t, standin.Options{})
	encode := base64.StdEncoding.EncodeToString
	r.importing(strings.Replace(saved("a", "chat"), encode(get("chat")), encode(chat("hi")), 1), ingest.Imported{Added: 1})
	r.holds("a")
}
