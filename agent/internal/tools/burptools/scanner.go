package burptools

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/prepare"
	"belay/burpapi"
	"belay/internal/httpmsg"
	"belay/privacy"
)

// maxSeeds keeps a scan's card one that a person can read.
const maxSeeds = 20

type auditRequestsArgs struct {
	auditStartArgs
	Requests []string `json:"requests"`
	prepare.TargetArgs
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

// scanner has the tools that start Burp Scanner on requests, each of which is on the card and must be in scope.
type scanner struct {
	burp     *burp
	preparer prepare.Preparer
}

func (s scanner) tools() []tools.Tool {
	return []tools.Tool{
		inBurp(s.burp, tools.Definition[auditRequestsArgs]{
			Name: privacy.Fixed("scan_audit_start_requests"),
			Description: privacy.Fixed("Have Burp Scanner audit raw requests, " +
				"with LEGACY_ACTIVE_AUDIT_CHECKS or LEGACY_PASSIVE_AUDIT_CHECKS."),
			Tier: gate.ConfirmEach, Unsafe: true,
			ShownInRequests: prepare.TargetNames("requests"),
			Prepare: func(ctx context.Context, args auditRequestsArgs, call *gate.Call) error {
				if _, err := args.configuration(); err != nil {
					return err
				}
				return s.prepareAudit(ctx, call, args.Requests, args.TargetArgs)
			},
			Run: func(ctx context.Context, args auditRequestsArgs, run tools.Invocation) (tools.Output, error) {
				configuration, _ := args.configuration()
				return s.audit(ctx, run, map[string]any{"builtInConfiguration": configuration})
			},
		}),
		inBurp(s.burp, tools.Definition[auditModeArgs]{
			Name:        privacy.Fixed("scan_audit_start_mode"),
			Description: privacy.Fixed("Start an active or a passive audit in Burp Scanner, of any raw requests that are given."),
			Tier:        gate.ConfirmEach, Unsafe: true,
			ShownInRequests: prepare.TargetNames("requests"),
			Defaults:        auditModeArgs{HTTPS: true},
			Prepare: func(ctx context.Context, args auditModeArgs, call *gate.Call) error {
				if _, err := oneOf("mode", args.Mode, "ACTIVE", "PASSIVE"); err != nil || len(args.Requests) == 0 {
					return err
				}
				to := prepare.TargetArgs{Hostname: args.Hostname, Port: args.Port, HTTPS: args.HTTPS}
				return s.prepareAudit(ctx, call, args.Requests, to)
			},
			Run: func(ctx context.Context, args auditModeArgs, run tools.Invocation) (tools.Output, error) {
				return s.audit(ctx, run, map[string]any{"mode": strings.ToLower(strings.TrimSpace(args.Mode))})
			},
		}),
		inBurp(s.burp, tools.Definition[crawlArgs]{
			Name:        privacy.Fixed("scan_crawl_start"),
			Description: privacy.Fixed("Have Burp Scanner crawl from some URLs."),
			Tier:        gate.ConfirmEach, Unsafe: true,
			ShownInRequests: []string{"seedUrls"},
			Prepare:         s.prepareCrawl,
			Run: func(ctx context.Context, _ crawlArgs, run tools.Invocation) (tools.Output, error) {
				text, err := s.burp.sender.Crawl(ctx, run.Permit)
				return tools.Text(text), err
			},
		}),
	}
}

func checkSeeds(call *gate.Call, argument string, seeds []string) error {
	if len(seeds) == 0 || len(seeds) > maxSeeds {
		return fmt.Errorf("%s must hold 1 to %d entries", argument, maxSeeds)
	}
	call.Warn("Burp Scanner may then send many requests of its own, which get no card")
	return nil
}

func (s scanner) prepareAudit(ctx context.Context, call *gate.Call, requests []string, to prepare.TargetArgs) error {
	if err := checkSeeds(call, "requests", requests); err != nil {
		return err
	}
	delivery := prepare.Delivery{Form: s.burp.FormFor(call.Tool.Name, burpapi.RawRequests)}
	for _, content := range requests {
		if err := s.preparer.AddRaw(ctx, call, prepare.RawArgs{Content: content, TargetArgs: to}, delivery); err != nil {
			return err
		}
	}
	return nil
}

func (s scanner) audit(ctx context.Context, run tools.Invocation, arguments map[string]any) (tools.Output, error) {
	if len(run.Requests) == 0 {
		text, err := s.burp.sender.Do(ctx, run.Permit, arguments)
		return tools.Text(text), err
	}
	text, err := s.burp.sender.Stage(ctx, run.Permit, burpapi.RawRequests, arguments)
	return tools.Text(text), err
}

// prepareCrawl writes each seed as a request line, so that policy checks it as it does any request.
func (s scanner) prepareCrawl(ctx context.Context, args crawlArgs, call *gate.Call) error {
	if err := checkSeeds(call, "seedUrls", args.Seeds); err != nil {
		return err
	}
	for _, seed := range args.Seeds {
		target, path, err := httpmsg.SplitURL(seed)
		if err != nil || tools.HoldsStandIn(path) || strings.ContainsAny(path, " \t\r\n") {
			return errors.Join(err, errors.New("each of seedUrls must be a whole URL, with no space or marker in it"))
		}
		written := prepare.TargetArgs{Hostname: target.Host, Port: target.Port, HTTPS: target.TLS}
		to, err := s.preparer.Destination(ctx, written, call.ModelText)
		if err != nil {
			return err
		}
		line := "GET " + path + " HTTP/1.1\r\n\r\n"
		call.Requests = append(call.Requests, gate.Request{Target: to.Actual, Bytes: line, Masked: line, Label: path})
	}
	return nil
}
