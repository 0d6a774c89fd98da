package burptools

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/visible"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/internal/vault"
	"belay/privacy"
)

const maxEvidence = 20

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

// prepare does not look for the quote yet, or a model could search an exchange with no card.
func (i issues) prepare(ctx context.Context, args issueArgs, call *gate.Call) error {
	issue, _, err := i.asIssue(ctx, args, call.ModelText.Mode())
	switch {
	case err != nil:
		return err
	case args.Quote != "" && len(args.Exchanges) == 0:
		return errors.New("a quote needs exchangeIds, to say where it is")
	case len(args.Exchanges) > maxEvidence:
		return fmt.Errorf("give at most %d exchangeIds", maxEvidence)
	case args.CWE < 0:
		return errors.New("cwe must be a number such as 639, or left out")
	}
	for _, id := range args.Exchanges {
		if _, err := i.traffic.Summary(ctx, id); err != nil {
			return err
		}
	}
	if i.burp.Lacks(call.Tool.Name) == nil {
		call.Remark("kept as a finding, and filed in Burp under " + issue.Target.URL(issue.Path))
	} else {
		call.Remark("kept as a finding, and not filed in Burp, under " + issue.Target.URL(issue.Path))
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
	if err := i.addEvidence(ctx, &f, args, run.Redactor); err != nil {
		return tools.Output{}, err
	}
	ids, added, err := i.store.Findings.Record(ctx, f)
	if err != nil {
		return tools.Output{}, err
	}
	kept := fmt.Sprintf("Recorded as finding %d. ", ids[0])
	if added == 0 {
		kept = fmt.Sprintf("Already recorded as finding %d. ", ids[0])
	}
	if err := i.fileInBurp(ctx, run, issue, arguments, written); err != nil {
		said := fmt.Sprintf("%sNot filed in Burp: %v", kept, err) // Burp's error may quote the arguments
		return tools.Clipped(func(r *privacy.Redactor) privacy.Clean { return i.burp.redact(said, r) }), nil
	}
	return tools.Text(kept + "Issue created in Burp"), nil
}

// addEvidence looks for the quote only in what the model may read, so that it confirms no guess at a secret.
func (i issues) addEvidence(ctx context.Context, f *finding.Finding, args issueArgs, r *privacy.Redactor) error {
	var quoted, others []finding.Evidence
	quote := strings.TrimSpace(args.Quote)
	holds := func(text privacy.Clean) bool { return quote != "" && bytes.Contains(text.Searchable(), []byte(quote)) }
	for _, id := range args.Exchanges {
		x, err := i.store.Exchanges.Get(ctx, int64(id))
		if err != nil {
			return err
		}
		switch _, request, response := r.Exchange(x); {
		case holds(response):
			quoted = append(quoted, finding.Evidence{Exchange: x.ID, Part: finding.Response, Quote: quote})
		case holds(request):
			quoted = append(quoted, finding.Evidence{Exchange: x.ID, Part: finding.Request, Quote: quote})
		default:
			others = append(others, finding.Evidence{Exchange: x.ID, Part: finding.Request})
		}
		// The URL of a finding with evidence is redacted as traffic, so it must come from the exchange and not from the model.
		f.Evidence = slices.Concat(quoted, others)
		if f.Evidence[0].Exchange == x.ID {
			f.Target, f.Path = x.Target, store.Summarize(x).Path
		}
	}
	if len(quoted) > 0 {
		f.Observed = fmt.Sprintf("The marked text is in the %s of #%d.", quoted[0].Part, quoted[0].Exchange)
	} else if quote != "" {
		return errors.New("nothing was recorded: the quote is in none of those exchanges; " +
			"copy a short stretch of one line exactly as exchange_get shows it")
	}
	return nil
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
