package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"belay/internal/httpmsg"
	"belay/privacy"
)

// fileInBurp says why, if Burp does not have the issue now.
func (d *desk) fileInBurp(ctx context.Context, issue httpmsg.Issue, arguments map[string]any, written httpmsg.Draft) error {
	if d.Burp == nil {
		return errors.New("the link to Burp is off")
	}
	if err := d.Burp.Lacks("issue_create"); err != nil {
		return err
	}
	if err := d.Store.Issues.NoteFiled(ctx, issue, written.Stamp); err != nil {
		return err
	}
	d.note(written)
	_, err := d.do(ctx, "issue_create", arguments)
	return err
}

// filing returns the issue and Burp's arguments, with real hosts, as the tester reads them there, but no real secret.
func (d *desk) filing(ctx context.Context, args filingArgs, mode privacy.Mode) (issue httpmsg.Issue, arguments map[string]any, err error) {
	severities := []string{"HIGH", "MEDIUM", "LOW", "INFORMATION"}
	severity, badSeverity := oneOf("severity", args.Severity, severities...)
	typical, badTypical := oneOf("typicalSeverity", cmp.Or(args.TypicalSeverity, args.Severity), severities...)
	confidence, badConfidence := oneOf("confidence", args.Confidence, "CERTAIN", "FIRM", "TENTATIVE")
	if err := cmp.Or(badSeverity, badTypical, badConfidence); err != nil {
		return issue, nil, err
	}
	if strings.TrimSpace(args.Name) == "" {
		return issue, nil, errors.New("name is empty; give the issue a title")
	}
	target, path, err := httpmsg.SplitURL(args.BaseURL)
	if err != nil {
		return issue, nil, fmt.Errorf("%w; pass a whole URL as baseUrl", err)
	}
	if target.Host, err = d.Vault.Host(ctx, target.Host, mode); err != nil {
		return issue, nil, err
	}
	arguments = map[string]any{
		"remediation": args.Remediation, "background": args.Background, "remediationBackground": args.RemediationBackground,
		"httpRequest": args.Request, "httpResponseContent": args.Response,
	}
	maps.DeleteFunc(arguments, func(_ string, text any) bool { return text == "" })
	arguments["name"], arguments["detail"] = args.Name, args.Detail
	for name, text := range arguments {
		arguments[name] = d.Vault.Reveal(fmt.Sprint(text))
	}
	maps.Copy(arguments, map[string]any{
		"baseUrl": target.URL(path), "severity": severity, "typicalSeverity": typical, "confidence": confidence,
		"targetHostname": target.Host, "targetPort": target.Port, "usesHttps": target.TLS,
	})
	return httpmsg.Issue{Name: d.Vault.Reveal(args.Name), Severity: severity, Confidence: confidence, Target: target, Path: path}, arguments, nil
}
