package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"belay/agent/internal/gate"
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
func (d *desk) scanTools() []tool {
	return []tool{
		inBurp(d, definition[auditRequestsArgs]{
			name:        privacy.Fixed("scan_audit_start_requests"),
			description: privacy.Fixed("Have Burp Scanner audit raw requests, with LEGACY_ACTIVE_AUDIT_CHECKS or LEGACY_PASSIVE_AUDIT_CHECKS."),
			tier:        gate.ConfirmEach, unsafe: true,
			prepare: func(ctx context.Context, args auditRequestsArgs, call *gate.Call) error {
				if _, err := args.configuration(); err != nil {
					return err
				}
				return d.prepareAudit(ctx, call, args.Requests, args.targetArgs)
			},
			run: func(ctx context.Context, args auditRequestsArgs, run running) (Output, error) {
				configuration, _ := args.configuration()
				return d.audit(ctx, run, map[string]any{"builtInConfiguration": configuration})
			},
		}),
		inBurp(d, definition[auditModeArgs]{
			name:        privacy.Fixed("scan_audit_start_mode"),
			description: privacy.Fixed("Start an active or a passive audit in Burp Scanner, of any raw requests that are given."),
			tier:        gate.ConfirmEach, unsafe: true,
			defaults: auditModeArgs{HTTPS: true},
			prepare: func(ctx context.Context, args auditModeArgs, call *gate.Call) error {
				if _, err := oneOf("mode", args.Mode, "ACTIVE", "PASSIVE"); err != nil || len(args.Requests) == 0 {
					return err
				}
				return d.prepareAudit(ctx, call, args.Requests, targetArgs{args.Hostname, args.Port, args.HTTPS})
			},
			run: func(ctx context.Context, args auditModeArgs, run running) (Output, error) {
				return d.audit(ctx, run, map[string]any{"mode": strings.ToLower(strings.TrimSpace(args.Mode))})
			},
		}),
		inBurp(d, definition[crawlArgs]{
			name:        privacy.Fixed("scan_crawl_start"),
			description: privacy.Fixed("Have Burp Scanner crawl from some URLs."),
			tier:        gate.ConfirmEach, unsafe: true,
			prepare: d.prepareCrawl,
			run: func(ctx context.Context, _ crawlArgs, run running) (Output, error) {
				var seeds []string
				for _, r := range run.requests {
					seeds = append(seeds, r.Target.URL(httpmsg.Parse([]byte(r.Bytes)).Path()))
				}
				text, err := d.do(ctx, run.tool.Name, map[string]any{"seedUrls": seeds})
				return Text(text), err
			},
		}),
	}
}

func checkSeeds(call *gate.Call, argument string, seeds []string) error {
	if len(seeds) == 0 || len(seeds) > maxSeeds {
		return fmt.Errorf("%s must hold 1 to %d entries", argument, maxSeeds)
	}
	addLines(&call.Warnings, "from here Burp Scanner may send many requests of its own, which get no card")
	return nil
}

func (d *desk) prepareAudit(ctx context.Context, call *gate.Call, requests []string, to targetArgs) error {
	err := checkSeeds(call, "requests", requests)
	for i := 0; i < len(requests) && err == nil; i++ {
		err = d.addRaw(ctx, call, requestArgs{requests[i], to}, d.settleFor(ctx, call.Tool.Name))
	}
	return err
}

func (d *desk) audit(ctx context.Context, run running, arguments map[string]any) (Output, error) {
	if len(run.requests) == 0 {
		text, err := d.do(ctx, run.tool.Name, arguments)
		return Text(text), err
	}
	text, err := d.stage(ctx, run.tool.Name, run.requests, arguments)
	return Text(text), err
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
