package send

import (
	"errors"
	"fmt"

	"belay/agent/internal/gate"
	"belay/burpapi"
	"belay/internal/httpmsg"
)

// route returns the way that requests take. It is the zero value if they have none.
func (c Capabilities) route() burpapi.Route {
	if c.sender == nil {
		return burpapi.Route{}
	}
	return c.sender.Route()
}

// Direct reports whether requests go straight to their targets, and not through Burp.
func (c Capabilities) Direct() bool { return c.route().Direct }

// MayUpgrade reports whether a request may be sent as HTTP/2 though its line says otherwise.
func (c Capabilities) MayUpgrade(target httpmsg.Target, request []byte) bool {
	return !c.route().KeepsProtocol && burpapi.MayUpgrade(target, request)
}

// WarnOfRoute has the card of a call that sends say so if Burp will not see its requests, or if a certificate is not checked.
func (c Capabilities) WarnOfRoute(call *gate.Call) {
	route := c.route()
	if !route.Direct || !call.Tool.Sends {
		return
	}
	if len(call.Requests) == 1 {
		call.Warn("sent directly: Burp will not see this request")
	} else {
		call.Warn("sent directly: Burp will not see these requests")
	}
	for _, r := range call.Requests {
		if route.SkipsCertificate(r.Target) {
			call.AddWarning(gate.Warning{
				Text: "the certificate of " + r.Target.Host + " is not checked", ForClient: "a target's certificate is not checked",
			})
		}
	}
}

// orDirectly adds the other way out to the refusal to send without Burp.
func orDirectly(err error) error {
	if errors.Is(err, errBurpOff) || errors.Is(err, burpapi.ErrUnreachable) && !errors.Is(err, burpapi.ErrHeld) {
		return fmt.Errorf(`%w; to send without Burp, start belay with --send direct`, err)
	}
	return err
}
