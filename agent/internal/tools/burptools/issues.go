package burptools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/findings"
	"belay/agent/internal/tools/show"
	"belay/agent/internal/tools/visible"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/internal/vault"
	"belay/privacy"
)

type issueArgs struct {
	Name                  string             `json:"name"`
	Detail                string             `json:"detail"`
	BaseURL               string             `json:"baseUrl"`
	Severity              string             `json:"severity"`
	Confidence            string             `json:"confidence"`
	Exchanges             []tools.ExchangeID `json:"exchangeIds,omitempty"`
	Quote                 string             `json:"quote,omitempty"`
	CWE                   int                `json:"cwe,omitempty"`
	Remediation           string             `json:"remediation,omitempty"`
	Background            string             `json:"background,omitempty"`
	RemediationBackground string             `json:"remediationBackground,omitempty"`
	TypicalSeverity       string             `json:"typicalSeverity,omitempty"`
	Request               string             `json:"httpRequest,omitempty"`
	Response              string             `json:"httpResponseContent,omitempty"`
}

func (a issueArgs) claim() findings.Claim {
	return findings.Claim{Exchanges: a.Exchanges, Quote: a.Quote, CWE: a.CWE}
}

// texts returns all that the model wrote for people to read.
func (a issueArgs) texts() string {
	return strings.Join([]string{
		a.Name, a.Detail, a.BaseURL, a.Remediation, a.Background, a.RemediationBackground, a.Request, a.Response,
	}, "\n")
}

// issues has the tool that records a finding in belay, and files it as an issue in Burp if Burp can take one.
// It asks each time, since an issue's request is one click from Repeater.
type issues struct {
	burp    *burp
	store   *store.Store
	traffic *visible.Traffic
	vault   *vault.Vault
}

func (i issues) tools() []tools.Tool {
	return []tools.Tool{tools.Define(tools.Definition[issueArgs]{
		Name: privacy.Fixed("issue_create"),
		Description: privacy.Fixed("Record a finding, and file it as an issue in Burp if that can take one. " +
			"severity: HIGH, MEDIUM, LOW or INFORMATION; confidence: CERTAIN, FIRM or TENTATIVE. " +
			"Give exchangeIds as evidence, and a short exact quote from one of them. Markers stay markers."),
		Tier: gate.ConfirmEach, WorksOn: tools.OnStore, Effect: tools.Adds,
		Prepare: i.prepare,
		Run:     i.file,
	})}
}

func (i issues) prepare(ctx context.Context, args issueArgs, call *gate.Call) error {
	issue, _, err := i.asIssue(ctx, args, call.ModelText.Mode())
	if err != nil {
		return err
	}
	if err := args.claim().Check(ctx, i.traffic); err != nil {
		return err
	}
	if i.burp.Lacks(call.Tool.Name) == nil {
		call.Remark("kept as a finding, and filed in Burp under " + issue.Target.URL(issue.Path))
	} else {
		call.Remark("kept as a finding in belay only, under " + issue.Target.URL(issue.Path))
	}
	return nil
}

func (i issues) file(ctx context.Context, args issueArgs, run tools.Invocation) (tools.Output, error) {
	issue, arguments, err := i.asIssue(ctx, args, run.ModelText.Mode())
	if err != nil {
		return tools.Output{}, err
	}
	written := run.ModelText.Draft(args.texts(), run.Redactor)
	severity, _ := finding.ParseSeverity(issue.Severity) // asIssue has checked it
	f := finding.Finding{
		Key:   finding.KeyOf("filed", issue.Target, issue.Path, strings.ToLower(strings.TrimSpace(args.Name))),
		Title: strings.TrimSpace(args.Name), Severity: severity, Confidence: finding.ConfidenceOf(issue.Confidence),
		CWE: args.CWE, Target: issue.Target, Path: issue.Path, Source: finding.Model, WrittenIn: written.Provenance,
		Supposed: strings.TrimSpace(args.Detail + "\n\n" + args.Background),
		Fix:      cmp.Or(args.Remediation, args.RemediationBackground),
	}
	if err := args.claim().AddEvidence(ctx, show.Viewer{Store: i.store, Visible: i.traffic.All}, &f, run.Redactor); err != nil {
		return tools.Output{}, err
	}
	kept, err := findings.Record(ctx, i.store, f)
	if err != nil {
		return tools.Output{}, err
	}
	if err := i.fileInBurp(ctx, run, issue, arguments, written); err != nil {
		said := fmt.Sprintf("%s Not filed in Burp: %v", kept, err) // Burp's error may quote the arguments
		return tools.Clipped(func(r *privacy.Redactor) privacy.Clean { return i.burp.redact(said, r) }), nil
	}
	return tools.Text(kept + " Issue created in Burp"), nil
}

// fileInBurp gives Burp the issue, or returns the reason why Burp does not have it.
func (i issues) fileInBurp(
	ctx context.Context, run tools.Invocation, issue httpmsg.Issue, arguments map[string]any, written httpmsg.Draft,
) error {
	if i.burp.Off() {
		return errors.New("the link to Burp is off")
	}
	if err := i.burp.Lacks(run.Tool.Name); err != nil {
		return err
	}
	if err := i.store.Issues.NoteFiled(ctx, issue, written.Provenance); err != nil {
		return err
	}
	i.burp.remember(written)
	_, err := i.burp.sender.Do(ctx, run.Permit, arguments)
	return err
}

// asIssue returns the issue, and the arguments for Burp's tool. They have real hosts, since the tester reads them in Burp,
// but no real secret.
func (i issues) asIssue(ctx context.Context, args issueArgs, mode privacy.Mode) (httpmsg.Issue, map[string]any, error) {
	severities := []string{"HIGH", "MEDIUM", "LOW", "INFORMATION"}
	severity, badSeverity := oneOf("severity", args.Severity, severities...)
	typical, badTypical := oneOf("typicalSeverity", cmp.Or(args.TypicalSeverity, args.Severity), severities...)
	confidence, badConfidence := oneOf("confidence", args.Confidence, "CERTAIN", "FIRM", "TENTATIVE")
	if err := cmp.Or(badSeverity, badTypical, badConfidence); err != nil {
		return httpmsg.Issue{}, nil, err
	}
	if strings.TrimSpace(args.Name) == "" {
		return httpmsg.Issue{}, nil, errors.New("name is empty; give the issue a title")
	}
	target, path, err := httpmsg.SplitURL(args.BaseURL)
	if err != nil {
		return httpmsg.Issue{}, nil, fmt.Errorf("%w; pass a whole URL as baseUrl", err)
	}
	target.Host, err = i.vault.Host(ctx, target.Host, mode)
	if err != nil {
		return httpmsg.Issue{}, nil, err
	}
	arguments := map[string]any{
		"remediation": args.Remediation, "background": args.Background, "remediationBackground": args.RemediationBackground,
		"httpRequest": args.Request, "httpResponseContent": args.Response,
	}
	maps.DeleteFunc(arguments, func(_ string, text any) bool { return text == "" })
	arguments["name"] = args.Name
	arguments["detail"] = args.Detail
	for name, text := range arguments {
		arguments[name] = i.vault.Reveal(fmt.Sprint(text))
	}
	maps.Copy(arguments, map[string]any{
		"baseUrl": target.URL(path), "severity": severity, "typicalSeverity": typical, "confidence": confidence,
		"targetHostname": target.Host, "targetPort": target.Port, "usesHttps": target.TLS,
	})
	issue := httpmsg.Issue{Name: i.vault.Reveal(args.Name), Severity: severity, Confidence: confidence, Target: target, Path: path}
	return issue, arguments, nil
}
