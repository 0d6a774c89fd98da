package prepare

import (
	"context"
	"fmt"

	"belay/agent/internal/gate"
	"belay/agent/internal/request"
	"belay/agent/internal/send"
	"belay/internal/httpmsg"
)

// CheckReplayable returns why the request of an exchange cannot be sent again, or nil.
func CheckReplayable(x httpmsg.Exchange) error {
	switch {
	case x.Source == httpmsg.FromDefinition:
		return fmt.Errorf("#%d is an imported definition, not a request; write one of its operations with http1_request", x.ID)
	case x.Partial.Request:
		return fmt.Errorf("the request of #%d was cut or altered by its source, so it is never replayed; "+
			"the tester can complete it by importing a whole export of it", x.ID)
	case x.Target.Host == "":
		return fmt.Errorf("#%d names no host; write the request with http1_request", x.ID)
	}
	return nil
}

// FromCaptured returns the request of an exchange, to be edited and sent to a target, and what a card compares it with.
// It leaves out the conditional headers, since a 304 has nothing to look at.
func (p Preparer) FromCaptured(
	ctx context.Context, x httpmsg.Exchange, to httpmsg.Target, way send.Capabilities,
) (wanted Request, from gate.Captured, err error) {
	r, err := p.Vault.Redactor(ctx)
	if err != nil {
		return wanted, from, err
	}
	wanted.To = Destination{Actual: to, Written: to}
	wanted.To.Written.Host = r.Host(to.Host).String()
	wanted.Delivery = Delivery{Form: way.FormToSend, WarnOfUpgrade: true}

	editable, err := p.Vault.Editable(ctx, x)
	if err != nil {
		return wanted, from, err
	}
	from = gate.Captured{ID: x.ID, Bytes: string(x.Request), Masked: editable.Masked}
	wanted.Earlier = editable.Earlier
	var maskedErr error
	wanted.Masked, maskedErr = request.Read(editable.Masked)
	wanted.Draft, err = request.Read(editable.Shown)
	if maskedErr != nil || err != nil {
		return wanted, from, fmt.Errorf("#%d has no request line that can be edited; write the request with http1_request", x.ID)
	}
	for _, conditional := range []string{"If-None-Match", "If-Modified-Since"} {
		wanted.Masked.Remove(conditional)
		wanted.Draft.Remove(conditional)
	}
	return wanted, from, nil
}
