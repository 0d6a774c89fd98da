package show

import (
	"strings"

	"github.com/tidwall/sjson"

	"belay/agent/internal/gate"
	"belay/privacy"
)

// MaxNextPage is the most bytes that NextPage returns.
const MaxNextPage = 400

// NextPage spells out the call that shows a tool's rows from an offset on.
func NextPage(tool privacy.Clean, call gate.Call, offset int, r *privacy.Redactor) privacy.Clean {
	arguments, err := sjson.Set(call.Arguments, "offset", offset)
	arguments = strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&").Replace(arguments)
	next := privacy.Format("More: %s %s", tool, r.FromArguments(arguments, call.ModelText))
	if err != nil || len(next.String()) > MaxNextPage {
		return privacy.Format("More: the same call with offset %s", privacy.Number(offset))
	}
	return next
}
