package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"belay/agent"
	"belay/internal/bundle"
	"belay/internal/store"
	"belay/internal/userfile"
)

func newAuditBundleCommand(f *globalFlags) *cobra.Command {
	var output string
	var out results
	command := &cobra.Command{
		Use:   "bundle [CHAT|TRACE]",
		Short: "Pack one chat's record for the client",
		Long: `Pack a chat's redacted transcript, hashes and settings into a zip file, with a
one-page account: what went to which model, what was sent to which host, and
what was approved or denied. Name the chat by its number or by a trace id, as
belay audit show lists them; the default is the newest. The trace id of belay
ask, a scan or an MCP client packs that run.`,
		Example: `  belay audit bundle 3 --output acme-orders.zip`,
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			log, err := f.openAudit()
			if err != nil {
				return err
			}
			subject, err := bundle.Find(log, strings.Join(args, ""))
			if err != nil {
				return err
			}
			return f.withWorkspace(command.Context(), readOnly, func(w *workspace) error {
				return packBundle(command.Context(), w, bundle.Bundle{Log: log, Subject: subject}, output, &out)
			})
		},
	}
	command.Flags().StringVarP(&output, "output", "o", "", "write to this `FILE`, or into this folder, instead of the working one")
	return out.addFlagTo(command)
}

// A bundleRecord is the line of belay audit bundle --json.
type bundleRecord struct {
	File   string `json:"file"`
	Intact bool   `json:"intact"` // the audit log is; if not, belay exits with 1
}

// packBundle writes the bundle and prints its path. If the audit log is broken, it still writes one, whose account says
// so, and then returns an error.
func packBundle(ctx context.Context, w *workspace, b bundle.Bundle, output string, out *results) error {
	if err := fillBundle(ctx, w, &b); err != nil {
		return err
	}
	logErr := b.VerifyLog()
	if info, err := os.Stat(output); output == "" || err == nil && info.IsDir() {
		output = filepath.Join(output, fmt.Sprintf("belay-%s-%s.zip", w.Name, b.Subject.Name()))
	}
	if err := saveBundle(b, output); err != nil {
		return err
	}
	err := out.print(bundleRecord{File: output, Intact: logErr == nil}, output)
	if logErr != nil {
		return fmt.Errorf("%w; the bundle's account says so", logErr)
	}
	return err
}

// fillBundle adds what comes from the engagement: its settings, the chat's transcript and the redactor.
func fillBundle(ctx context.Context, w *workspace, b *bundle.Bundle) error {
	if err := w.LearnSecrets(ctx); err != nil {
		return err
	}
	a, err := w.newAgent(ctx, agent.Options{})
	if err != nil {
		return err
	}
	b.Engagement = w.Name
	b.Version = w.Version
	b.Settings = w.Settings
	b.Now = time.Now()
	chats, err := w.Store.Chats.All(ctx)
	if i := slices.IndexFunc(chats, func(c store.Chat) bool { return c.ID == b.Subject.Chat }); i >= 0 {
		b.Turns = chats[i].Turns
		b.Transcript, err = a.Chats.Transcript(ctx, b.Subject.Chat)
	} else if err == nil {
		warn("this has no saved chat, so its transcript is what audit.verbose kept, if anything")
	}
	if err == nil {
		b.Redact = w.Vault.ForRecord
		_, err = w.Vault.Redactor(ctx) // so that ForRecord knows every secret in the store
	}
	return err
}

func saveBundle(b bundle.Bundle, name string) error {
	err := userfile.WriteNew(name, b.Write)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already; delete it, or name another file with --output", name)
	}
	if err != nil {
		return fmt.Errorf("cannot write the bundle: %w; name another file with --output", err)
	}
	return nil
}
