package store

import (
	"context"
	"net/http"
	"strings"

	"belay/internal/httpmsg"
)

// handshakeForgotten is set by a trigger.
const handshakeForgotten Property = "handshake.forgotten"

// HidesLive reports whether q's scope keeps out the WebSocket messages that came from Burp, which does not
// say whose each is. It does unless there are handshakes, and all that Burp has shown are known to be in scope.
func (s Sockets) HidesLive(ctx context.Context, q Query) (bool, error) {
	if !q.HideOutOfScope {
		return false, nil
	}
	seen := false
	mayBeHandshake := func(one Summary) bool {
		return one.Status == http.StatusSwitchingProtocols || one.Status == 0 && one.Method == http.MethodGet
	}
	for x, err := range s.Exchanges.Each(ctx, Query{}, mayBeHandshake) {
		if err != nil {
			return true, err
		}
		summary := Summarize(x)
		upgrades := summary.Status != 0 || strings.EqualFold(httpmsg.Parse(x.Request).Get("Upgrade"), "websocket")
		if (upgrades || x.Partial.Request) && q.Hides(summary) { // the cut may have taken the header
			return true, nil
		}
		seen = seen || upgrades
	}
	forgotten, err := s.Properties.Get(ctx, handshakeForgotten)
	return q.Scope.HasIncludes() && (!seen || forgotten != nil), err
}
