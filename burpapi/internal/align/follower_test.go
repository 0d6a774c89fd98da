package align

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"belay/burpapi"
	"belay/internal/httpmsg"
	"belay/internal/match"
)

// These tests cover the ids that a follower gives. The package ingest tests it with real adapters and a real store.

// A slicePager lists requests, each of which is written as host/path.
type slicePager struct {
	order    Order
	requests []string
}

func (*slicePager) Connect(context.Context) error { return nil }
func (p *slicePager) Order() Order                { return p.order }

func (p *slicePager) Page(_ context.Context, offset, count int) (rows []Row, more bool, err error) {
	listed := slices.Clone(p.requests)
	if p.order.NewestFirst {
		slices.Reverse(listed)
	}
	count = min(count, 20)
	for _, address := range listed[min(offset, len(listed)):min(offset+count, len(listed))] {
		host, path, _ := strings.Cut(address, "/")
		rows = append(rows, Row{Exchange: httpmsg.Exchange{
			Target:   httpmsg.Target{Host: host, Port: 80},
			Request:  fmt.Appendf(nil, "GET /%s HTTP/1.1\r\nHost: %s\r\n\r\n", path, host),
			Response: []byte("HTTP/1.1 200 OK\r\nDate: noon\r\n\r\n"),
		}})
	}
	return rows, len(rows) == count, nil
}

// A sliceHistory holds the exchange with the id n at index n-1.
type sliceHistory struct {
	entries   []match.Entry
	exchanges []httpmsg.Exchange
}

func (h *sliceHistory) Put(_ context.Context, rows []burpapi.Row) (entries []match.Entry, err error) {
	for _, row := range rows {
		at, known := slices.BinarySearchFunc(h.entries, row.ID, func(e match.Entry, id int64) int { return cmp.Compare(e.ID, id) })
		if !known {
			row.Exchange.ID = int64(len(h.exchanges) + 1)
			h.exchanges = append(h.exchanges, row.Exchange)
			h.entries = slices.Insert(h.entries, at, match.Entry{ID: row.ID, ExchangeID: row.Exchange.ID})
		}
		h.entries[at].Fingerprint = row.Fingerprint
		entries = append(entries, h.entries[at])
	}
	return entries, nil
}

func (h *sliceHistory) Entries(context.Context) ([]match.Entry, error) {
	return slices.Clone(h.entries), nil
}

func (h *sliceHistory) Replace(_ context.Context, entries []match.Entry) error {
	h.entries = slices.Clone(entries)
	return nil
}

func (*sliceHistory) Archived(context.Context) ([]match.Entry, error) { return nil, nil }

func (h *sliceHistory) Exchange(_ context.Context, id int64) (httpmsg.Exchange, error) {
	return h.exchanges[id-1], nil
}

func (h *sliceHistory) Hosts(_ context.Context, exchanges map[int64]bool) (map[int64]string, error) {
	hosts := map[int64]string{}
	for id := range exchanges {
		hosts[id] = h.exchanges[id-1].Target.Host
	}
	return hosts, nil
}

// listed returns the stored rows in the order of their ids.
func (h *sliceHistory) listed() (requests []string) {
	for _, entry := range h.entries {
		x := h.exchanges[entry.ExchangeID-1]
		requests = append(requests, x.Target.Host+httpmsg.Parse(x.Request).Path())
	}
	return requests
}

func pages(host string, from, to int) (requests []string) {
	for n := from; n < to; n++ {
		requests = append(requests, fmt.Sprint(host, "/", n))
	}
	return requests
}

func TestIDsFollowBurpsOrderAndNoRowIsStoredTwice(t *testing.T) {
	shop := func(from, to int) []string { return pages("shop.example", from, to) }
	for _, order := range []Order{{}, {NewestFirst: true}} {
		pager, history := &slicePager{order: order}, &sliceHistory{}
		follower := NewFollower(pager, history, nil)
		for _, step := range []struct {
			name               string
			requests           []string
			exchanges, deleted int
		}{
			{name: "the first sync", requests: shop(0, 50), exchanges: 50},
			{name: "nothing new", requests: shop(0, 50), exchanges: 50},
			{name: "new rows", requests: shop(0, 75), exchanges: 75},
			{name: "rows deleted", requests: slices.Concat(shop(0, 10), shop(30, 80)), exchanges: 80, deleted: 20},
			{name: "rows uncovered among the old", requests: slices.Concat(shop(0, 10), shop(100, 103), shop(30, 81)), exchanges: 84},
		} {
			pager.requests = step.requests
			result, err := follower.Sync(t.Context(), burpapi.SyncOptions{Reconnected: true})
			if err != nil || result.Deleted != step.deleted || len(history.exchanges) != step.exchanges {
				t.Fatalf("%+v, %s: %+v, %v, with %d exchanges", order, step.name, result, err, len(history.exchanges))
			}
			if got := history.listed(); !slices.Equal(got, step.requests) {
				t.Fatalf("%+v, %s: by their ids, the rows are %v", order, step.name, got)
			}
		}
		pager.requests = pages("other.example", 0, 5)
		if _, err := follower.Sync(t.Context(), burpapi.SyncOptions{}); !errors.Is(err, burpapi.ErrOtherProject) {
			t.Errorf("%+v: another project gave %v", order, err)
		}
	}
}

func TestBackgroundRequests(t *testing.T) {
	for request, want := range map[string]bool{
		"detectportal.firefox.com /":          true,
		"shop.example /generate_204":          true,
		"shop.example /update":                true,
		"shop.example /update Cookie: sid=1":  false,
		"shop.example /orders":                false,
		"firefox.com.shop.example /catalogue": false,
	} {
		parts := strings.SplitN(request+" ", " ", 3)
		m := httpmsg.Parse(fmt.Appendf(nil, "GET %s HTTP/1.1\r\n%s\r\n\r\n", parts[1], parts[2]))
		if isBackground(parts[0], m) != want {
			t.Errorf("%s: want %t", request, want)
		}
	}
}
