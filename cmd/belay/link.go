package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"belay/burpapi"
	"belay/burpapi/connect"
)

func newLinkCommand(f *globalFlags) *cobra.Command {
	return &cobra.Command{
		Use:   "link",
		Short: "Reach belay's extension in a Burp outside WSL, or behind a tunnel",
		Long: `Read the line that belay's extension shows in Burp's settings, from the terminal,
hidden, or from standard input, and keep it for every engagement. This is needed
only where belay and Burp do not share a home folder. A tunnel must end on
127.0.0.1; if it has another port there, change the port in the line.`,
		RunE: func(command *cobra.Command, args []string) error {
			switch {
			case len(args) > 0:
				return badUsage("the line holds a token, so it is no argument; run belay link alone, and paste it when asked")
			case f.inMemory():
				return badUsage("--ephemeral and --demo write nothing; leave them out to keep the line")
			}
			return saveLink(command.Context(), f)
		},
	}
}

func saveLink(ctx context.Context, f *globalFlags) error {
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
	fmt.Println("Burp answers at " + url)
	if !settings.Burp.PreferOwn && settings.Burp.URL != url {
		warn("to use it, remove url under [burp] from the settings")
	}
	return nil
}
