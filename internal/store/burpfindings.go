package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"github.com/k3a/html2text"

	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/privacy"
)

const (
	// filedPrefix is what burp-ai-agent puts before the name of an issue that it is given.
	filedPrefix   = "[AI]"
	falsePositive = "FALSE_POSITIVE"
	// unadopted matches the index issues_unadopted.
	unadopted = `adopted != severity || ' ' || confidence`
)

// NoteFiled remembers an issue that belay is about to file in Burp, so that it does not come back as a second finding.
// The stamp is that of the model's texts in it.
func (s Issues) NoteFiled(ctx context.Context, issue httpmsg.Issue, stamp string) error {
	return s.Properties.AddLine(ctx, filedIssues, filingMark(issue)+" "+stamp)
}

// FiledStamp returns the stamp of an issue that belay filed in Burp, or "" for any other.
func (s Issues) FiledStamp(ctx context.Context, issue httpmsg.Issue) (stamp string, err error) {
	if !strings.HasPrefix(issue.Name, filedPrefix) {
		return "", nil
	}
	filed, err := s.Properties.Get(ctx, filedIssues)
	mark := filingMark(issue)
	for line := range strings.Lines(string(filed)) {
		if rest, found := strings.CutPrefix(line, mark); found {
			stamp = cmp.Or(strings.TrimSpace(rest), privacy.Off.String()) // an older belay kept none
		}
	}
	return stamp, err
}

// filingMark goes by a name's letters and digits, since the extension drops its markup.
func filingMark(issue httpmsg.Issue) string {
	name := strings.TrimPrefix(strings.TrimSpace(issue.Name), filedPrefix)
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	path, _, _ := strings.Cut(issue.Path, "?")
	key := finding.KeyOf(strings.Join(words, ""), issue.Target, strings.TrimSuffix(path, "/"))
	return fmt.Sprintf("%x", digestOf(httpmsg.Exchange{Request: []byte(key)}))
}

type unadoptedIssue struct {
	httpmsg.Issue
	first bool // rather than rated anew
}

// Adopt makes a finding of each of Burp's issues that is new, and follows the ratings that have changed.
// Opening a store runs it too, for an import that was interrupted or older.
func (s Issues) Adopt(ctx context.Context) error {
	const query = `SELECT id, name, severity, confidence, host, port, tls, path, detail, remediation, exchanges, adopted = ''
		FROM issues WHERE ` + unadopted + ` LIMIT 256`
	for {
		issues, err := collect(ctx, s.db, func(rows *sql.Rows) (i unadoptedIssue, err error) {
			err = scanIssue(rows, &i.Issue, &i.first)
			return i, err
		}, query)
		if len(issues) == 0 || err != nil {
			return err
		}
		err = s.write(ctx, func(w *writer) error {
			for _, issue := range issues {
				if err := w.adopt(issue); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
}

func scanIssue(rows *sql.Rows, i *httpmsg.Issue, more ...any) error {
	var ids []byte
	fields := []any{&i.ID, &i.Name, &i.Severity, &i.Confidence, &i.Target.Host, &i.Target.Port, &i.Target.TLS, &i.Path, &i.Detail, &i.Remediation, &ids}
	if err := rows.Scan(append(fields, more...)...); err != nil {
		return err
	}
	return json.Unmarshal(ids, &i.Exchanges)
}

func (w *writer) adopt(issue unadoptedIssue) error {
	if err := w.exec(`UPDATE issues SET adopted = ? WHERE id = ?`, issue.Severity+" "+issue.Confidence, issue.ID); err != nil {
		return err
	}
	f := findingOf(issue.Issue)
	if !issue.first { // a finding that was forgotten stays so, and a false positive keeps its severity
		return w.exec(`UPDATE findings SET severity = iif(?1 = 'dismissed', severity, ?2), confidence = ?3, state = iif(judged, state, ?1) WHERE key = ?4`,
			string(f.State), int(f.Severity), f.Confidence, findingKey(f))
	}
	if strings.HasPrefix(issue.Name, filedPrefix) {
		own, err := w.id(`SELECT instr(CAST(value AS TEXT), ?) FROM properties WHERE name = ?`, filingMark(issue.Issue), string(filedIssues))
		if own != 0 || err != nil {
			return err
		}
	}
	_, _, err := w.record(f)
	return err
}

func findingOf(issue httpmsg.Issue) finding.Finding {
	severity, _ := finding.ParseSeverity(issue.Severity) // any other is information
	f := finding.Finding{
		Key: finding.KeyOf("burp", issue.Target, fmt.Sprint(issue.ID)), Source: finding.Burp, State: finding.Open,
		Title: issue.Name, Severity: severity, Confidence: finding.ConfidenceOf(issue.Confidence), Target: issue.Target, Path: issue.Path,
		Observed: plainText(issue.Detail), Fix: plainText(issue.Remediation),
	}
	if issue.Severity == falsePositive {
		f.State = finding.Dismissed
	}
	for _, id := range issue.Exchanges {
		f.Evidence = append(f.Evidence, finding.Evidence{Exchange: id, Part: finding.Request})
	}
	return f
}

func plainText(html string) string {
	return strings.TrimSpace(html2text.HTML2TextWithOptions(html, html2text.WithUnixLineBreaks(), html2text.WithLinksInnerText(), html2text.WithListSupport()))
}
