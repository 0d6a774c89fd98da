package link

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"belay/burpapi"
	"belay/internal/record"
)

// maxPolled of the newest payloads are asked about, since each takes a request to the Collaborator server.
const maxPolled = 100

func (c controls) NewCollaboratorPayload(
	ctx context.Context, customData string, options []string,
) (payload burpapi.CollaboratorPayload, err error) {
	a, err := c.attachFor(ctx, "collaborator_generate")
	if err != nil {
		return payload, err
	}
	call := record.New("collaborator_payload").WithText("customData", customData).WithTexts("option", options)
	_, err = a.act(ctx, call, func(r *record.Record) error {
		payload = burpapi.CollaboratorPayload{Host: r.Text("host"), Key: r.Text("key")}
		return nil
	})
	return payload, err
}

func (c controls) CollaboratorInteractions(ctx context.Context, poll burpapi.CollaboratorPoll) (string, error) {
	a, err := c.attachFor(ctx, "collaborator_poll")
	if err != nil {
		return "", err
	}
	keys := poll.Newest(maxPolled)
	if len(keys) == 0 {
		return "", burpapi.ErrNoPayload
	}
	var found []string
	var failure error
	_, err = a.act(ctx, record.New("collaborator_poll").WithTexts("key", keys), func(r *record.Record) error {
		if r.Kind == "skipped" {
			failure = errors.New("the Collaborator server did not answer; the tester can run its health check in Burp's settings")
		} else {
			found = append(found, describeInteraction(r, poll.IncludeHTTP))
		}
		return nil
	})
	failure = cmp.Or(err, failure)
	if found == nil {
		return "No interactions", failure
	}
	if failure != nil { // Burp gives each interaction once, so none may be dropped for the sake of an error
		found = append(found, "Some payloads could not be polled: "+failure.Error())
	}
	return strings.Join(found, "\n\n"), nil
}

func describeInteraction(r *record.Record, withMessages bool) string {
	fields := []string{"id", "type", "client", "customData"}
	if withMessages {
		fields = slices.Concat(fields, []string{"request", "response", "conversation"})
	}
	return "time=" + r.Time().UTC().Format(time.RFC3339) + "\n" + describe(r, "\n", fields...)
}
