package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/agent/internal/gate"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/privacy"
)

// mostScanned keeps a call to about a minute, at the scan's pace.
const mostScanned = 30

// A ModelScanner has a model read traffic that is in scope.
type ModelScanner interface {
	Lacks() error // must not wait
	Backend(ctx context.Context) (name string, local bool, err error)
	Run(ctx context.Context, want func(store.Summary) bool, most int) (Scanned, error)
}

// Scanned counts exchanges that each stand for an endpoint and a response shape.
type Scanned struct {
	Read, Before, Left int
	Found              []int64
}

type passiveScanArgs struct {
	SiteMapURL  string  `json:"siteMapUrl,omitempty"`
	MaxRequests int     `json:"maxRequests,omitempty"`
	IDs         []int64 `json:"proxyHistoryIndices,omitempty"`
}

func (e Env) passiveScanTool() tool {
	return define(definition[passiveScanArgs]{
		name:        privacy.Fixed("ai_passive_scan"),
		description: privacy.Fixed("Have the AI backend read in-scope exchanges for flaws: all, those under a URL, or those with the given ids."),
		tier:        gate.ConfirmEach, source: FromBelay,
		lacks:    func() error { return e.ModelScan.Lacks() },
		defaults: passiveScanArgs{MaxRequests: 10},
		prepare:  e.preparePassiveScan,
		run:      e.passiveScan,
	})
}

func (e Env) preparePassiveScan(ctx context.Context, args passiveScanArgs, call *gate.Call) error {
	if args.MaxRequests < 1 || args.MaxRequests > mostScanned {
		return fmt.Errorf("maxRequests must be from 1 to %d; the tester can scan everything with /scan on", mostScanned)
	}
	name, local, err := e.ModelScan.Backend(ctx)
	call.Remarks = fmt.Sprintf("up to %d exchanges in scope go, redacted, to the scan's backend: %s (%s)", args.MaxRequests, name, whereabouts(local))
	return err
}

func whereabouts(local bool) string {
	if local {
		return "local"
	}
	return "remote"
}

// under compares with the redacted address, so that a count confirms no guess at a secret in it.
func (args passiveScanArgs) under(x store.Summary, r *privacy.Redactor) bool {
	if args.SiteMapURL == "" {
		return true
	}
	url, _, _ := r.Exchange(httpmsg.Exchange{Target: x.Target, Request: []byte("GET " + x.Path + " HTTP/1.1\r\n\r\n")})
	return strings.Contains(strings.ToLower(string(url.Searchable())), strings.ToLower(strings.TrimSpace(args.SiteMapURL)))
}

func (e Env) passiveScan(ctx context.Context, args passiveScanArgs, run running) (Output, error) {
	done, err := e.ModelScan.Run(ctx, func(x store.Summary) bool {
		return (len(args.IDs) == 0 || slices.Contains(args.IDs, x.ID)) && args.under(x, run.redactor)
	}, args.MaxRequests)
	if err != nil {
		return Output{}, err
	}
	heading := privacy.Join(privacy.Fixed("Scanned "), privacy.Number(done.Read), privacy.Fixed(" exchanges, one per endpoint and response shape; "),
		privacy.Number(done.Before), privacy.Fixed(" were scanned before, and "), privacy.Number(done.Left), privacy.Fixed(" are left."))
	return rowsOf(done.Found, 0, false, privacy.Fixed("No finding with evidence."), e.scannedFinding).under(heading), nil
}

func (e Env) scannedFinding(ctx context.Context, r *privacy.Redactor, id int64) (privacy.Clean, error) {
	f, err := e.Store.Findings.Get(ctx, id)
	if errors.Is(err, store.ErrNoFinding) {
		return privacy.Fixed("(forgotten)"), nil
	}
	if err != nil {
		return privacy.Clean{}, err
	}
	shown, err := e.Vault.ForModel(ctx, f, r)
	return privacy.Join(r.Text(f.Severity.String()+": "), shown.Title, privacy.Fixed(" at "), clip(shown.URL, maxLine), privacy.Fixed("\n  "), shown.Observed), err
}
