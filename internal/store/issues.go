package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"iter"
	"strings"
	"unicode"

	"github.com/k3a/html2text"

	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/match"
	"belay/privacy"
)

// Issues holds the issues of Burp's scanner. Each one also becomes a finding.
type Issues struct {
	db         *database
	exchanges  Exchanges
	properties Properties
}

const (
	falsePositive = "FALSE_POSITIVE"
	issueColumns  = `id, name, severity, confidence, host, port, tls, path, detail, remediation, exchanges`
)

// scanIssue reads issueColumns into i, and any further columns into more.
func scanIssue(rows *sql.Rows, i *httpmsg.Issue, more ...any) error {
	var ids []byte
	fields := []any{
		&i.ID, &i.Name, &i.Severity, &i.Confidence, &i.Target.Host, &i.Target.Port, &i.Target.TLS,
		&i.Path, &i.Detail, &i.Remediation, &ids,
	}
	if err := rows.Scan(append(fields, more...)...); err != nil {
		return err
	}
	return json.Unmarshal(ids, &i.Exchanges)
}

// All walks Burp's scanner issues, newest first.
func (s Issues) All(ctx context.Context) iter.Seq2[httpmsg.Issue, error] {
	return newestFirst(ctx, s.db, `SELECT `+issueColumns+` FROM issues`,
		func(rows *sql.Rows, i *httpmsg.Issue) (*int64, error) { return &i.ID, scanIssue(rows, i) })
}

// NoteFiled remembers an issue that belay is about to file in Burp, so that it does not come back as a second finding.
// provenance is the httpmsg.Draft.Provenance of the model's texts in the issue.
func (s Issues) NoteFiled(ctx context.Context, issue httpmsg.Issue, provenance string) error {
	return s.properties.AddLine(ctx, filedIssues, filingKey(issue)+" "+provenance)
}

// FiledProvenance returns the provenance that NoteFiled was given for an issue, or "" if belay did not file the issue.
func (s Issues) FiledProvenance(ctx context.Context, issue httpmsg.Issue) (provenance string, err error) {
	if !strings.HasPrefix(issue.Name, match.FiledPrefix) {
		return "", nil
	}
	filed, err := s.properties.Get(ctx, filedIssues)
	key := filingKey(issue)
	for line := range strings.Lines(string(filed)) {
		if rest, found := strings.CutPrefix(line, key); found {
			provenance = cmp.Or(strings.TrimSpace(rest), privacy.Off.String()) // an older belay kept none
		}
	}
	return provenance, err
}

// filingKey identifies a filed issue. It takes only the letters and digits of the name, since Burp may drop its markup.
func filingKey(issue httpmsg.Issue) string {
	name := strings.TrimPrefix(strings.TrimSpace(issue.Name), match.FiledPrefix)
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	path, _, _ := strings.Cut(issue.Path, "?")
	key := finding.KeyOf(strings.Join(words, ""), issue.Target, strings.TrimSuffix(path, "/"))
	return fmt.Sprintf("%x", digestOfPair([]byte(key), nil))
}

// An unadoptedIssue is an issue whose finding is missing, or has an older rating.
type unadoptedIssue struct {
	httpmsg.Issue
	isNew bool // it has never had a finding
}

// Adopt makes a finding of each of Burp's issues that is new, and follows the ratings that have changed.
// Opening a store runs it too, for an import that was interrupted or made by an older belay.
func (s Issues) Adopt(ctx context.Context) error {
	// The condition is that of the index issues_unadopted.
	const query = `SELECT ` + issueColumns + `, adopted = '' FROM issues WHERE adopted != severity || ' ' || confidence LIMIT 256`
	for {
		issues, err := collect(ctx, s.db, func(rows *sql.Rows) (i unadoptedIssue, err error) {
			err = scanIssue(rows, &i.Issue, &i.isNew)
			return i, err
		}, query)
		if len(issues) == 0 {
			return err
		}
		err = s.db.write(ctx, func(tx *transaction) error {
			for _, issue := range issues {
				if err := adoptIssue(tx, issue); err != nil {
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

func adoptIssue(tx *transaction, issue unadoptedIssue) error {
	if err := tx.exec(`UPDATE issues SET adopted = ? WHERE id = ?`, issue.Severity+" "+issue.Confidence, issue.ID); err != nil {
		return err
	}
	f := findingOf(issue.Issue)
	if !issue.isNew { // a finding that was forgotten stays so, and a false positive keeps its severity
		return tx.exec(`UPDATE findings SET severity = iif(?1 = 'dismissed', severity, ?2), confidence = ?3,
			state = iif(judged, state, ?1) WHERE key = ?4`, string(f.State), int(f.Severity), f.Confidence, findingKey(f))
	}
	if strings.HasPrefix(issue.Name, match.FiledPrefix) {
		const filedAt = `SELECT instr(CAST(value AS TEXT), ?) FROM properties WHERE name = ?`
		if at, err := tx.id(filedAt, filingKey(issue.Issue), string(filedIssues)); at != 0 || err != nil {
			return err
		}
	}
	_, _, err := recordFinding(tx, f, 0)
	return err
}

func findingOf(issue httpmsg.Issue) finding.Finding {
	severity, _ := finding.ParseSeverity(issue.Severity) // an unknown severity counts as information
	f := finding.Finding{
		Key: finding.KeyOf("burp", issue.Target, fmt.Sprint(issue.ID)), Source: finding.Burp, State: finding.Open,
		Title: issue.Name, Severity: severity, Confidence: finding.ConfidenceOf(issue.Confidence),
		Target: issue.Target, Path: issue.Path, Observed: plainText(issue.Detail), Fix: plainText(issue.Remediation),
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
	return strings.TrimSpace(html2text.HTML2TextWithOptions(html,
		html2text.WithUnixLineBreaks(), html2text.WithLinksInnerText(), html2text.WithListSupport()))
}

// An IssueImporter stores the issues of one source: a file, or one reading of Burp's list.
// Importing a source twice adds nothing, while two equal issues stay two.
type IssueImporter struct {
	issues   Issues
	evidence *Importer
	copies   copyCounter
}

// NewImporter starts the import of one source. Call Adopt after its last issue.
// placeholders is as for an Importer, and may be nil.
func (s Issues) NewImporter(placeholders match.Placeholders) *IssueImporter {
	return &IssueImporter{issues: s, evidence: s.exchanges.NewImporter(placeholders), copies: copyCounter{}}
}

// Add stores an issue, and any evidence that is not stored yet. Of a known issue
// it keeps the new rating, which the tester can change in Burp.
func (im *IssueImporter) Add(ctx context.Context, issue httpmsg.Issue, evidence []httpmsg.Exchange) (isNew bool, err error) {
	db := im.issues.db
	d, n := im.copies.next(fmt.Sprint(issue.Name, issue.Target, issue.Path), []byte(issue.Detail))
	if forgotten, err := itemForgotten(ctx, db.cached, d, n); forgotten || err != nil {
		return false, err
	}
	var known int64
	err = db.writeQuietly(ctx, func(tx *transaction) (err error) {
		known, err = tx.id(`UPDATE issues SET severity = ?, confidence = ? WHERE digest = ? AND copy = ? RETURNING id`,
			issue.Severity, issue.Confidence, d[:], n)
		return err
	})
	if known != 0 || err != nil {
		return false, err
	}
	provenance, err := im.issues.FiledProvenance(ctx, issue)
	if err != nil {
		return false, err
	}
	if len(evidence) > 0 && provenance == "" { // a model made up the evidence of an issue that belay filed
		clear(im.evidence.used) // one exchange can be evidence of several issues
		stored, err := im.evidence.Add(ctx, evidence)
		if err != nil {
			return false, err
		}
		issue.Exchanges = stored.IDs
	}
	ids, _ := json.Marshal(issue.Exchanges)
	return true, db.writeQuietly(ctx, func(tx *transaction) error {
		return tx.exec(`INSERT OR IGNORE INTO issues VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, '')`,
			d[:], n, issue.Name, issue.Severity, issue.Confidence, issue.Target.Host, issue.Target.Port, issue.Target.TLS,
			issue.Path, issue.Detail, issue.Remediation, ids)
	})
}
