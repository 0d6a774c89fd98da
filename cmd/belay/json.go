package main

import (
	"io"

	"belay/internal/rawjson"
)

func printJSON(out io.Writer, value any) error {
	line, err := rawjson.Line(value)
	if err == nil {
		_, err = out.Write(line)
	}
	return err
}
