package builtin

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/burpapi"
	"belay/internal/httpmsg"
	"belay/privacy"
)

// maxSeeds keeps a scan's card one that a person can read.
const maxSeeds = 20

type auditRequestsArgs struct {
	auditStartArgs
	Requests []string `json:"requests"`
	targetArgs
}

type auditModeArgs struct {
	Mode     string   `json:"mode"`
	Requests []string `json:"requests,omitempty"`
	Hostname string   `json:"targetHostname,omitempty"`
	Port     int      `json:"targetPort,omitempty"`
	HTTPS    bool     `json:"usesHttps,omitempty"`
}

type crawlArgs struct {
	Seeds []string `json:"seedUrls"`
}

// scanTools start Burp Scanner on requests, each of which is on the card and must be in scope.
func (d *desk) scanTools() []tools.Tool {
	return []tools.Tool{
		inBurp(d, tools.Definition[auditRequestsArgs]{
			Name:        privacy.Fixed("scan_audit_start_requests"),
			Description: privacy.Fixed("Have Burp Scanner audit raw requests, with LEGACY_ACTIVE_AUDIT_CHECKS or LEGACY_PASSIVE_AUDIT_CHECKS."),
			Tier:        gate.ConfirmEach, Unsafe: true,
			Prepare: func(ctx context.Context, args auditRequestsArgs, call *gate.Call) error {
				if _, err := args.configuration(); err != nil {
					return err
				}
				return d.prepareAudit(ctx, call, args.Requests, args.targetArgs)
			},
			Run: func(ctx context.Context, args auditRequestsArgs, run tools.Running) (tools.Output, error) {
				configuration, _ := args.configuration()
				return d.audit(ctx, run, map[string]any{"builtInConfiguration": configuration})
			},
		}),
		inBurp(d, tools.Definition[auditModeArgs]{
			Name:        privacy.Fixed("scan_audit_start_mode"),
			Description: privacy.Fixed("Start an active or a passive audit in Burp Scanner, of any raw requests that are given."),
			Tier:        gate.ConfirmEach, Unsafe: true,
			Defaults: auditModeArgs{HTTPS: true},
			Prepare: func(ctx context.Context, args auditModeArgs, call *gate.Call) error {
				if _, err := oneOf("mode", args.Mode, "ACTIVE", "PASSIVE"); err != nil || len(args.Requests) == 0 {
					return err
				}
				return d.prepareAudit(ctx, call, args.Requests, targetArgs{args.Hostname, args.Port, args.HTTPS})
			},
			Run: func(ctx context.Context, args auditModeArgs, run tools.Running) (tools.Output, error) {
				return d.audit(ctx, run, map[string]any{"mode": strings.ToLower(strings.TrimSpace(args.Mode))})
			},
		}),
		inBurp(d, tools.Definition[crawlArgs]{
			Name:        privacy.Fixed("scan_crawl_start"),
			Description: privacy.Fixed("Have Burp Scanner crawl from some URLs."),
			Tier:        gate.ConfirmEach, Unsafe: true,
			Prepare: d.prepareCrawl,
			Run: func(ctx context.Context, _ crawlArgs, run tools.Running) (tools.Output, error) {
				var seeds []string
				for _, r := range run.Requests {
					seeds = append(seeds, r.Target.URL(httpmsg.Parse([]byte(r.Bytes)).Path()))
				}
				text, err := d.do(ctx, run.Tool.Name, map[string]any{"seedUrls": seeds})
				return tools.Text(text), err
			},
		}),
	}
}

func checkSeeds(call *gate.Call, argument string, seeds []string) error {
	if len(seeds) == 0 || len(seeds) > maxSeeds {
		return fmt.Errorf("%s must hold 1 to %d entries", argument, maxSeeds)
	}
	call.Warn("from here Burp Scanner may send many requests of its own, which get no card")
	return nil
}

func (d *desk) prepareAudit(ctx context.Context, call *gate.Call, requests []string, to targetArgs) error {
	err := checkSeeds(call, "requests", requests)
	for i := 0; i < len(requests) && err == nil; i++ {
		err = d.addRaw(ctx, call, requestArgs{requests[i], to}, d.settleFor(ctx, burpapi.Tool{Name: call.Tool.Name, Takes: burpapi.RawRequests}))
	}
	return err
}

func (d *desk) audit(ctx context.Context, run tools.Running, arguments map[string]any) (tools.Output, error) {
	if len(run.Requests) == 0 {
		text, err := d.do(ctx, run.Tool.Name, arguments)
		return tools.Text(text), err
	}
	text, err := d.stage(ctx, burpapi.Tool{Name: run.Tool.Name, Takes: burpapi.RawRequests}, run.Requests, arguments)
	return tools.Text(text), err
}

// prepareCrawl writes each seed as a request line, so that policy judges it as it does any request.
func (d *desk) prepareCrawl(ctx context.Context, args crawlArgs, call *gate.Call) error {
	if err := checkSeeds(call, "seedUrls", args.Seeds); err != nil {
		return err
	}
	for _, seed := range args.Seeds {
		target, path, err := httpmsg.SplitURL(seed)
		if err != nil || holdsStandIn(path) || strings.ContainsAny(path, " \t\r\n") {
			return errors.Join(err, errors.New("each of seedUrls must be a whole URL, with no space or marker in it"))
		}
		to, err := d.destination(ctx, targetArgs{target.Host, target.Port, target.TLS}, call.Words)
		if err != nil {
			return err
		}
		line := "GET " + path + " HTTP/1.1\r\n\r\n"
		call.Requests = append(call.Requests, gate.Request{Target: to.actual, Bytes: line, Masked: line, Label: path})
	}
	return nil
}
