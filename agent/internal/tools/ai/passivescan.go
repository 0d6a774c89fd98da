package ai

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/modelscan"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/show"
	"belay/internal/activity"
	"belay/internal/store"
	"belay/privacy"
)

// maxScanned keeps a call to about a minute, at the scan's pace.
const maxScanned = 30

type passiveScanArgs struct {
	SiteMapURL  string  `json:"siteMapUrl,omitempty"`
	MaxRequests int     `json:"maxRequests,omitempty"`
	IDs         []int64 `json:"proxyHistoryIndices,omitempty"`
}

func (f Family) passiveScanTool() tools.Tool {
	return tools.Define(tools.Definition[passiveScanArgs]{
		Name: privacy.Fixed("ai_passive_scan"),
		Description: privacy.Fixed("Have the AI backend read in-scope exchanges for flaws: " +
			"all, those under a URL, or those with the given ids."),
		Tier: gate.ConfirmEach, WorksOn: tools.OnBelay, Effect: tools.AddsOutside,
		Unavailable: f.Scans.Unavailable,
		Defaults:    passiveScanArgs{MaxRequests: 10},
		Prepare:     f.preparePassiveScan,
		Run:         f.passiveScan,
	})
}

func (f Family) preparePassiveScan(ctx context.Context, args passiveScanArgs, call *gate.Call) error {
	if args.MaxRequests < 1 || args.MaxRequests > maxScanned {
		return fmt.Errorf("maxRequests must be from 1 to %d; the tester can scan everything with /scan on", maxScanned)
	}
	scan, err := f.newScan(ctx)
	if err != nil {
		return err
	}
	to := scan.Destination()
	call.Remark(fmt.Sprintf("up to %d exchanges in scope are redacted, and go to %s (%s)",
		args.MaxRequests, to.Backend, localOrRemote(to.Local)))
	return nil
}

func localOrRemote(local bool) string {
	if local {
		return "local"
	}
	return "remote"
}

// matchesURL compares siteMapUrl with an exchange's redacted URL, so that the count of matches confirms no guess at a secret.
func (args passiveScanArgs) matchesURL(x store.Summary, r *privacy.Redactor) bool {
	if args.SiteMapURL == "" {
		return true
	}
	url := show.URL(x.Target, x.Path, r)
	return strings.Contains(strings.ToLower(string(url.Searchable())), strings.ToLower(strings.TrimSpace(args.SiteMapURL)))
}

func (f Family) passiveScan(ctx context.Context, args passiveScanArgs, run tools.Invocation) (tools.Output, error) {
	scan, err := f.newScan(ctx)
	if err != nil {
		return tools.Output{}, err
	}
	wanted := func(x store.Summary) bool {
		return (len(args.IDs) == 0 || slices.Contains(args.IDs, x.ID)) && args.matchesURL(x, run.Redactor)
	}
	done, err := scan.RunNewest(ctx, wanted, args.MaxRequests, run.About, toChat(run))
	if err != nil {
		return tools.Output{}, err
	}
	heading := privacy.Format("Scanned %s exchanges, one per endpoint and response shape; %s were scanned before, and %s are left.",
		privacy.Number(done.Read), privacy.Number(done.Before), privacy.Number(done.Left))
	return show.Rows(done.Found, 0, false, privacy.Fixed("No finding with evidence."), f.scannedFinding).Under(heading), nil
}

func (f Family) scannedFinding(ctx context.Context, r *privacy.Redactor, id int64) (privacy.Clean, error) {
	found, err := f.Store.Findings.Get(ctx, id)
	if errors.Is(err, store.ErrNoFinding) {
		return privacy.Fixed("(forgotten)"), nil
	}
	if err != nil {
		return privacy.Clean{}, err
	}
	shown, err := f.Vault.ForModel(ctx, found, r)
	return privacy.Format("%s%s at %s\n  %s",
		r.Text(found.Severity.String()+": "), shown.Title, tools.Clip(shown.URL, show.MaxLine), shown.Observed), err
}

// newScan returns a scan. It keeps a backend's own error, which may give the backend's address, from the model.
func (f Family) newScan(ctx context.Context) (*modelscan.Scan, error) {
	scan, err := f.Scans.New(ctx)
	if scan != nil && err != nil {
		f.Log.Add("", activity.Error, "%v", err)
		return nil, errNoAnswer
	}
	return scan, err
}
