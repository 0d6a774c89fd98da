// Package propose writes a first request for an endpoint of the map, from what names the endpoint and from the traffic near it.
// It sends nothing. Start with Request.
package propose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"belay/internal/endpoint"
	"belay/internal/httpmsg"
	"belay/internal/sitemap"
	"belay/internal/sitemap/mention"
	"belay/internal/store"
)

// A Proposal is a request with real values, which has yet to pass the gate.
type Proposal struct {
	// Base is the exchange whose headers and user the request has or, if there is none, the one that names the endpoint.
	Base   int64
	User   string // who made Base, if that is known
	Target httpmsg.Target
	// Request is nil for an endpoint that was visited: the request of Base is the proposal.
	Request []byte
}

// Request proposes a request for one of a map's entries.
func Request(ctx context.Context, st *store.Store, m *sitemap.Map, e sitemap.Entry) (Proposal, error) {
	makers, err := st.Users.Makers(ctx)
	if err != nil {
		return Proposal{}, err
	}
	if len(e.Exchanges) > 0 || e.Mention.Exchange == 0 {
		return Proposal{Base: e.Example(), User: makers.NameOfMaker(e.Example()), Target: e.Target}, nil
	}
	if e.Target.Host == "" {
		return Proposal{}, errors.New("its definition names no server; import or capture some traffic of that API first")
	}
	source, err := st.Exchanges.Get(ctx, e.Mention.Exchange)
	if err != nil {
		return Proposal{}, err
	}
	described, found := e.Mention.Find(mention.In(source, httpmsg.SameSite))
	if !found {
		return Proposal{}, fmt.Errorf("#%d no longer names that endpoint; write the request in the chat", source.ID)
	}
	described.Method = cmp.Or(described.Method, http.MethodGet)
	traffic := neighbours{exchanges: st.Exchanges, makers: makers, entries: nearestFirst(m, e, described.Method)}
	w := writer{Mention: described, target: e.Target}
	isOnPage := described.Kind == mention.Link || described.Kind == mention.Form
	if isOnPage {
		w.page = source
	}
	w.base = w.page
	if w.base.Target != e.Target {
		w.base, err = traffic.example(ctx)
		if err != nil {
			return Proposal{}, err
		}
	}
	traffic.user = makers.NameOfMaker(w.base.ID)
	if !isOnPage {
		if err := traffic.fill(ctx, &w.Mention, e.Template); err != nil {
			return Proposal{}, err
		}
	}
	return Proposal{Base: cmp.Or(w.base.ID, source.ID), User: traffic.user, Target: e.Target, Request: w.request()}, nil
}

// nearestFirst returns the visited entries at an entry's origin, by how much of their path they share with it.
func nearestFirst(m *sitemap.Map, to sitemap.Entry, method string) (near []sitemap.Entry) {
	wanted, _ := endpoint.Split(to.Template)
	nearness := map[sitemap.Key]int{}
	for _, e := range m.Entries {
		if e.Target != to.Target || len(e.Exchanges) == 0 || e.Missing {
			continue
		}
		own, _ := endpoint.Split(e.Template)
		score := 4 * sharedStart(own, wanted)
		if !e.Background {
			score += 2
		}
		if (e.Method == http.MethodGet) == (method == http.MethodGet) { // a script's writes have headers that its reads lack
			score++
		}
		nearness[e.Key()] = score
		near = append(near, e)
	}
	slices.SortStableFunc(near, func(a, b sitemap.Entry) int { return nearness[b.Key()] - nearness[a.Key()] })
	return near
}

// sharedStart counts the segments that two templates start with, whatever they call their placeholders.
func sharedStart(a, b []string) (n int) {
	for n < min(len(a), len(b)) && (a[n] == b[n] || strings.HasPrefix(a[n], "{") && strings.HasPrefix(b[n], "{")) {
		n++
	}
	return n
}
