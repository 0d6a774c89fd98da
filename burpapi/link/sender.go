package link

import (
	"bytes"
	"cmp"
	"context"

	"belay/burpapi"
	"belay/burpapi/internal/wire"
	"belay/internal/httpmsg"
	"belay/internal/record"
)

// sender implements burpapi.Sender.
type sender struct{ *link }

func (sender) Route() burpapi.Route {
	return burpapi.Route{KeepsProtocol: true, SlowHint: "waiting for the target, through Burp"}
}

func (s sender) Normalize(ctx context.Context, target httpmsg.Target, request []byte) ([]byte, error) {
	_, err := s.attachToOwn(ctx)
	if err := cmp.Or(wire.CheckHost(target), err); err != nil {
		return nil, err
	}
	return wire.NormalizeFor(request, target.TLS)
}

func (s sender) Send(ctx context.Context, target httpmsg.Target, request []byte) (response burpapi.Response, err error) {
	if err := cmp.Or(wire.CheckNormal(request), wire.CheckHost(target)); err != nil {
		return response, err
	}
	a, err := s.attachToOwn(ctx)
	if err != nil {
		return response, err
	}
	call := record.New("send").WithTarget(target).With("request", request).WithFlag("http2", burpapi.IsHTTP2(httpmsg.Parse(request)))
	_, err = a.act(ctx, call, func(sent *record.Record) error {
		response.Bytes = sent.Bytes("response")
		if sent.Flag("responseCut") {
			response.Loss = "the response is over the limit of 64 MiB; this is its start"
		}
		if left := sent.Bytes("request"); len(left) > 0 && !bytes.Equal(left, request) {
			response.Request = left
		}
		return nil
	})
	if err == nil && len(response.Bytes) == 0 {
		err = burpapi.ErrNoResponse
	}
	return response, err
}
