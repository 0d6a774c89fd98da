package builtin

import (
	"fmt"
	"slices"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/burpapi"
)

// Burp picks the protocol of a request when it sends it. That matters to any test of HTTP/1's framing or headers.
const (
	mayUpgrade = "Burp may send HTTP/1 as HTTP/2, if the server offers that"
	upgraded   = "left as HTTP/2, by Burp's choice, and not as the HTTP/1 that was approved"
)

// warnOfUpgrade tells the card of a sending tool. The others only hand a request to Burp.
func warnOfUpgrade(call *gate.Call, r gate.Request) {
	sends := slices.Contains([]string{"http1_request", "exchange_replay", ActiveCheck}, call.Tool.Name)
	if sends && burpapi.MayUpgrade(r.Target, []byte(r.Bytes)) {
		call.Remark(mayUpgrade)
	}
}

// upgradesIn says which of the sent requests left as HTTP/2, and is empty if none did.
func upgradesIn(done []sent) string {
	changed := slices.DeleteFunc(slices.Clone(done), func(one sent) bool { return !one.upgraded })
	switch len(changed) {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf("#%d %s", changed[0].id, upgraded)
	}
	return fmt.Sprintf("%d requests from #%d to #%d %s", len(changed), changed[0].id, changed[len(changed)-1].id, upgraded)
}

// tellOfUpgrades gives the tester a line of their own, since they see only the start of a result.
func tellOfUpgrades(run tools.Running, done ...sent) {
	if line := upgradesIn(done); line != "" {
		run.Notify(line)
	}
}
