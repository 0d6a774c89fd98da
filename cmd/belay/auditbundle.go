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
	"belay/internal/screen"
	"belay/internal/store"
	"belay/internal/userfile"
)

func newAuditBundleCommand(f *flags) *cobra.Command {
	var output string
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
		RunE: func(command *cobra.Command, wanted []string) error {
			log, err := f.openAudit()
			if err != nil {
				return err
			}
			subject, err := bundle.Find(log, strings.Join(wanted, ""))
			if err != nil {
				return err
			}
			reader := &workspace{flags: f, onlyReads: true}
			return reader.run(command.Context(), func(ctx context.Context, w *workspace) error {
				return packBundle(ctx, w, bundle.Bundle{Log: log, Subject: subject}, output)
			})
		},
	}
	command.Flags().StringVarP(&output, "output", "o", "", "write to this `FILE`, or into this folder, instead of the working one")
	return command
}

// packBundle packs a broken log too, since its account says so, and then fails.
func packBundle(ctx context.Context, w *workspace, b bundle.Bundle, output string) error {
	if err := fillBundle(ctx, w, &b); err != nil {
		return err
	}
	b.Verdict = "it could not be made, as the key is lost or the files cannot be read"
	verdict, unsound := b.Log.Verify()
	if unsound == nil {
		if b.Verdict = verdict.String(); !verdict.Intact {
			unsound = errors.New(b.Verdict)
			b.Verdict = fmt.Sprintf("THE AUDIT LOG IS BROKEN at record %d (%s), so this account may be incomplete", verdict.Fault.Record, verdict.Fault.Kind)
		}
	}
	if info, err := os.Stat(output); output == "" || err == nil && info.IsDir() {
		output = filepath.Join(output, fmt.Sprintf("belay-%s-%s.zip", w.Name, b.Subject.Name()))
	}
	if err := saveBundle(b, output); err != nil {
		return err
	}
	_, err := fmt.Println(screen.Escape(output).Unstyled())
	if unsound != nil {
		return fmt.Errorf("%w; the bundle's account says so", unsound)
	}
	return err
}

func fillBundle(ctx context.Context, w *workspace, b *bundle.Bundle) error {
	if err := w.LearnSecrets(ctx); err != nil {
		return err
	}
	a, err := w.newAgent(ctx, agent.Options{})
	if err != nil {
		return err
	}
	b.Engagement, b.Version, b.Settings, b.Now = w.Name, version(), w.Settings, time.Now()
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
