package builtin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/modelscan"
	"belay/agent/internal/tools"
	"belay/internal/activity"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/privacy"
)

// mostScanned keeps a call to about a minute, at the scan's pace.
const mostScanned = 30

type passiveScanArgs struct {
	SiteMapURL  string  `json:"siteMapUrl,omitempty"`
	MaxRequests int     `json:"maxRequests,omitempty"`
	IDs         []int64 `json:"proxyHistoryIndices,omitempty"`
}

func (e Env) passiveScanTool() tools.Tool {
	return tools.Define(tools.Definition[passiveScanArgs]{
		Name:        privacy.Fixed("ai_passive_scan"),
		Description: privacy.Fixed("Have the AI backend read in-scope exchanges for flaws: all, those under a URL, or those with the given ids."),
		Tier:        gate.ConfirmEach, Source: tools.FromBelay,
		Unavailable: e.Scans.Unavailable,
		Defaults:    passiveScanArgs{MaxRequests: 10},
		Prepare:     e.preparePassiveScan,
		Run:         e.passiveScan,
	})
}

func (e Env) preparePassiveScan(ctx context.Context, args passiveScanArgs, call *gate.Call) error {
	if args.MaxRequests < 1 || args.MaxRequests > mostScanned {
		return fmt.Errorf("maxRequests must be from 1 to %d; the tester can scan everything with /scan on", mostScanned)
	}
	scan, err := e.newScan(ctx)
	if err != nil {
		return err
	}
	to := scan.Destination()
	call.Remark(fmt.Sprintf("up to %d exchanges in scope go, redacted, to the scan's backend: %s (%s)", args.MaxRequests, to.Backend, whereabouts(to.Local)))
	return nil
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

func (e Env) passiveScan(ctx context.Context, args passiveScanArgs, run tools.Running) (tools.Output, error) {
	scan, err := e.newScan(ctx)
	if err != nil {
		return tools.Output{}, err
	}
	wanted := func(x store.Summary) bool {
		return (len(args.IDs) == 0 || slices.Contains(args.IDs, x.ID)) && args.under(x, run.Redactor)
	}
	done, err := scan.RunNewest(ctx, modelscan.Selection{Wants: wanted, Most: args.MaxRequests}, run.About, run.Emit)
	if err != nil {
		return tools.Output{}, err
	}
	heading := privacy.Join(privacy.Fixed("Scanned "), privacy.Number(done.Read), privacy.Fixed(" exchanges, one per endpoint and response shape; "),
		privacy.Number(done.Before), privacy.Fixed(" were scanned before, and "), privacy.Number(done.Left), privacy.Fixed(" are left."))
	return rowsOf(done.Found, 0, false, privacy.Fixed("No finding with evidence."), e.scannedFinding).Under(heading), nil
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
	return privacy.Join(r.Text(f.Severity.String()+": "), shown.Title, privacy.Fixed(" at "), tools.Clip(shown.URL, maxLine), privacy.Fixed("\n  "), shown.Observed), err
}

// newScan keeps a backend's own words, which may give its address, from the model.
func (e Env) newScan(ctx context.Context) (*modelscan.Scan, error) {
	scan, err := e.Scans.New(ctx)
	if scan != nil && err != nil {
		e.Log.Add("", activity.Error, "%v", err)
		return nil, errNoAnswer
	}
	return scan, err
}
