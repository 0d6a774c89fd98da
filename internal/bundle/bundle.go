// Package bundle packs the record of one chat into a zip archive for the client: a one-page account, the transcript,
// the audit records and the settings.
package bundle

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"belay/config"
	"belay/internal/activity"
	"belay/internal/audit"
	"belay/internal/rawjson"
	"belay/internal/screen"
)

// A Bundle is the material for one archive.
type Bundle struct {
	Log        *audit.Snapshot
	Subject    Subject
	Verdict    string // the result of verifying the whole log
	Transcript string // of a saved chat, redacted already
	Turns      int    // how many turns the Transcript has

	Engagement, Version string
	Settings            config.Settings
	Now                 time.Time
	// Redact is applied to the records again, as a secret may have been learned since they were written.
	Redact func(string) string
}

// VerifyLog verifies the whole log, and sets Verdict. It returns an error if the log is broken or cannot be verified; the
// bundle can be written even so.
func (b *Bundle) VerifyLog() error {
	verdict, err := b.Log.Verify()
	switch {
	case err != nil:
		b.Verdict = "it could not be made, as the key is lost or the files cannot be read"
		return err
	case !verdict.Intact:
		const format = "THE AUDIT LOG IS BROKEN at record %d (%s), so this account may be incomplete"
		b.Verdict = fmt.Sprintf(format, verdict.Fault.Record, verdict.Fault.Kind)
		return errors.New(verdict.String())
	}
	b.Verdict = verdict.String()
	return nil
}

type file struct{ name, text string }

// Write writes the bundle as a zip archive.
func (b Bundle) Write(to io.Writer) error {
	files, err := b.files()
	if err != nil {
		return err
	}
	archive := zip.NewWriter(to)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: b.Now}
		header.SetMode(0o600)
		w, err := archive.CreateHeader(header)
		if err == nil {
			_, err = io.WriteString(w, f.text)
		}
		if err != nil {
			return err
		}
	}
	return archive.Close()
}

func (b Bundle) files() ([]file, error) {
	x, err := extractOf(b.Log, b.Subject)
	if err != nil {
		return nil, err
	}
	var recordLines strings.Builder
	for i := range x.records {
		x.records[i].Record = x.records[i].Redacted(b.Redact)
		r := x.records[i]
		r.Body, r.Arguments = "", ""
		if err := rawjson.WriteLine(&recordLines, r); err != nil {
			return nil, err
		}
	}
	settings, err := b.settings(x.records)
	files := []file{
		{"account.md", b.account(x)}, {"transcript.md", cmp.Or(b.Transcript, transcriptOf(x.records))},
		{"records.jsonl", recordLines.String()}, {"settings.toml", settings},
	}
	var sums strings.Builder
	for _, f := range files {
		fmt.Fprintf(&sums, "%s  %s\n", activity.Hash(f.text), f.name)
	}
	return append(files, file{"SHA256SUMS", sums.String()}), err
}

// transcriptOf builds a transcript for a chat that is not saved, from the bodies that a verbose log has.
func transcriptOf(records []audit.Record) string {
	var parts []string
	for _, r := range records {
		for _, text := range []string{r.Arguments, r.Body} {
			if text != "" {
				title := screen.MarkdownSpan(strings.TrimSpace(string(r.Kind) + " " + r.Tool))
				parts = append(parts, fmt.Sprintf("## Record %d: %s\n\n%s\n", r.Seq, title, screen.MarkdownBlock(text)))
			}
		}
	}
	if len(parts) == 0 {
		return "# No transcript\n\nThere is no saved chat, and the audit log kept hashes of what was said, not the words.\n"
	}
	return "# Transcript\n\nThere is no saved chat, so this is taken from the audit log, redacted.\n\n" + strings.Join(parts, "\n")
}
