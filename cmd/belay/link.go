package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"belay/burpapi"
	"belay/burpapi/connect"
)

// A linkRecord is the line of belay link --json.
type linkRecord struct {
	URL string `json:"url"` // where Burp answers
}

func newLinkCommand(f *globalFlags) *cobra.Command {
	var out results
	return out.addFlagTo(&cobra.Command{
		Use:   "link",
		Short: "Connect to a Burp that runs outside WSL, or on another machine",
		Long: `You need this only if belay and Burp do not share a home folder. Copy the line
that belay's extension shows in Burp's settings, run belay link, and paste it or
pipe it in. belay keeps the line for every engagement.

A tunnel to another machine must end on 127.0.0.1. If it has another port there,
change the port in the line.`,
		RunE: func(command *cobra.Command, args []string) error {
			switch {
			case len(args) > 0:
				return badUsage("the line holds a token, so it is no argument; run belay link alone, and paste it when asked")
			case f.inMemory():
				return badUsage("--ephemeral and --demo write nothing; leave them out to keep the line")
			}
			return saveLink(command.Context(), f, &out)
		},
	})
}

func saveLink(ctx context.Context, f *globalFlags, out *results) error {
	settings, paths, err := f.loadSettings()
	if err != nil {
		return err
	}
	line, err := readHidden(ctx, "The line from Burp's settings (hidden): ")
	if err != nil {
		return err
	}
	url, err := connect.SaveLink(paths.Links, line)
	if err != nil {
		return err
	}
	client, err := connect.New(burpapi.Options{URL: url, Links: paths.Links})
	if err != nil {
		return err
	}
	defer func() { _ = client.Close() }()
	if err := client.Source.Connect(ctx); err != nil {
		return fmt.Errorf("the line is kept, but belay %w. In WSL, put networkingMode=mirrored under [wsl2] in .wslconfig; "+
			"from another machine, forward the line's port with ssh -L", err)
	}
	if !settings.Burp.PreferOwn && settings.Burp.URL != url {
		warn("to use it, remove url under [burp] from the settings")
	}
	return out.print(linkRecord{URL: url}, "Burp answers at "+url)
}
