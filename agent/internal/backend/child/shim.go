package child

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/lazyregexp"
)

// shimTarget finds the file, relative to the shim, to which an npm shim hands its arguments.
var shimTarget = lazyregexp.New(`"%(?:dp0%|~dp0)\\([^"]+)"\s+%\*`)

// resolve makes the path of a command's program absolute, so that it can start in any folder. It replaces an npm
// shim by the program that the shim runs. A batch file never gets arguments, because cmd.exe would read them as
// commands.
func resolve(command []string) ([]string, error) {
	path, err := exec.LookPath(command[0])
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return nil, err
	}
	if ext := strings.ToLower(filepath.Ext(path)); ext != ".cmd" && ext != ".bat" {
		return slices.Concat([]string{path}, command[1:]), nil
	}
	shim, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	match := shimTarget().FindSubmatch(shim)
	if match == nil && len(command) == 1 {
		return []string{path}, nil
	}
	if match == nil {
		return nil, fmt.Errorf("%s is a batch file, which cannot take arguments safely; name the program that it runs", path)
	}
	dir := filepath.Dir(path)
	target := filepath.Join(dir, strings.ReplaceAll(string(match[1]), `\`, "/"))
	if strings.EqualFold(filepath.Ext(target), ".exe") {
		return slices.Concat([]string{target}, command[1:]), nil
	}
	node, err := exec.LookPath(filepath.Join(dir, "node.exe")) // The shim also prefers the node.exe beside it.
	if err != nil {
		node, err = exec.LookPath("node")
	}
	return slices.Concat([]string{node, target}, command[1:]), err
}
