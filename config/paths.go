package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"belay/internal/lazyregexp"
	"belay/internal/userfile"
)

// Paths says where belay keeps things.
type Paths struct {
	Settings   string // the main config.toml
	Engagement string // the engagement's folder
	MasterKey  string // the key file for sealed values; kept with the data, so that a copy of the settings lacks it
	Links      string // a folder with the addresses of belay's extension and locks on Burp, shared by the belays of all engagements
}

// An engagement's name must be a valid folder name on every system, so that the engagement can be copied.
var (
	folderName = lazyregexp.New(`^[\pL\pN_]([\pL\pM\pN_. -]*[\pL\pM\pN_-])?$`)
	deviceName = lazyregexp.New(`(?i)^(con|prn|aux|nul|com\d|lpt\d) *(\.|$)`)
)

const maxNameBytes = 128

// Locate returns the paths for an engagement: under BELAY_HOME if that is set,
// else in the user's config and data folders. It creates nothing.
func Locate(engagement string) (Paths, error) {
	if len(engagement) > maxNameBytes || !folderName().MatchString(engagement) || deviceName().MatchString(engagement) {
		const next = "use a short one of letters, digits, - and _, such as acme-web"
		return Paths{}, errors.New("the engagement's name is not a safe folder name; " + next)
	}
	settings, data, err := folders()
	if err != nil {
		return Paths{}, fmt.Errorf("no folder for belay's files: %w; set BELAY_HOME to one", err)
	}
	return Paths{
		Settings:   filepath.Join(settings, "config.toml"),
		Engagement: filepath.Join(data, "engagements", engagement),
		MasterKey:  filepath.Join(data, "master.key"),
		Links:      filepath.Join(data, "links"),
	}, nil
}

func folders() (settings, data string, err error) {
	if home := os.Getenv("BELAY_HOME"); home != "" {
		home, err = userfile.Expand(home)
		if err != nil {
			return "", "", err
		}
		home, err = filepath.Abs(home)
		return home, home, err
	}
	settings, err = os.UserConfigDir()
	if err != nil {
		return "", "", err
	}
	data, err = userDataDir()
	return filepath.Join(settings, "belay"), filepath.Join(data, "belay"), err
}

func userDataDir() (string, error) {
	switch runtime.GOOS {
	case "windows":
		return os.UserCacheDir() // %LocalAppData%: a client's traffic must not roam
	case "darwin":
		return os.UserConfigDir()
	}
	if dir := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share"), err
}
