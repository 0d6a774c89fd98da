package docstest

import (
	"cmp"
	"encoding"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// A Field is a key of a settings file or a field of a JSON record.
type Field struct {
	Name    string   // such as "backends.NAME.model" or "evidence[].part"
	GoNames []string // the struct fields that lead to it
	Type    string   // in words, such as "list of texts"
	Comment string   // the one in the source, on one line
}

// Fields lists the fields of a struct that have a name under a tag such as "json", and those of the structs inside it.
func Fields(t *testing.T, of reflect.Type, tag string) []Field {
	t.Helper()
	return fieldWalk{t, tag}.fieldsOf(of, nil, Field{})
}

type fieldWalk struct {
	t   *testing.T
	tag string
}

// fieldsOf lists the fields of a struct that stands in parent. A struct with no name needs its source as inline.
func (w fieldWalk) fieldsOf(of reflect.Type, inline ast.Expr, parent Field) (all []Field) {
	sources := w.sourcesOf(of, inline)
	for field := range of.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get(w.tag), ",")
		if field.Anonymous {
			all = append(all, w.fieldsOf(field.Type, nil, parent)...)
			continue
		}
		if name == "" || name == "-" {
			continue
		}
		source := sources[field.Name]
		found := Field{
			Name: parent.Name + name, GoNames: append(slices.Clone(parent.GoNames), field.Name), Type: describe(field.Type),
			Comment: strings.Join(strings.Fields(cmp.Or(source.Doc, source.Comment).Text()), " "),
		}
		all = append(all, found)
		if inner, step := structIn(field.Type); inner != nil {
			found.Name += step
			all = append(all, w.fieldsOf(inner, source.Type, found)...)
		}
	}
	return all
}

// sourcesOf returns the declarations of a struct's fields, by their names.
func (w fieldWalk) sourcesOf(of reflect.Type, inline ast.Expr) map[string]*ast.Field {
	if of.Name() != "" {
		inline = w.declarationOf(of)
	}
	declared, ok := inline.(*ast.StructType)
	if !ok {
		w.t.Fatalf("the source of %v was not found", of)
	}
	sources := map[string]*ast.Field{}
	for _, field := range declared.Fields.List {
		for _, name := range field.Names {
			sources[name.Name] = field
		}
	}
	return sources
}

func (w fieldWalk) declarationOf(named reflect.Type) ast.Expr {
	_, folder, _ := strings.Cut(named.PkgPath(), "/")
	paths, _ := filepath.Glob(filepath.Join(repository(w.t), folder, "*.go"))
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			w.t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.TypeSpec); ok && spec.Name.Name == named.Name() {
				return spec.Type
			}
		}
	}
	return nil
}

func isText(t reflect.Type) bool {
	return t.Kind() == reflect.String || t.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}

// structIn returns the struct that a type is or holds, if any, and how a name goes on into it.
func structIn(t reflect.Type) (inner reflect.Type, step string) {
	steps := map[reflect.Kind]string{reflect.Pointer: "", reflect.Slice: "[]", reflect.Map: ".NAME"}
	for !isText(t) {
		more, holdsAnother := steps[t.Kind()]
		switch {
		case t.Kind() == reflect.Struct:
			return t, step + "."
		case !holdsAnother:
			return nil, ""
		}
		t, step = t.Elem(), step+more
	}
	return nil, ""
}

func describe(t reflect.Type) string {
	switch kind := t.Kind(); {
	case isText(t):
		return "text"
	case kind == reflect.Pointer:
		return describe(t.Elem())
	case kind == reflect.Bool:
		return "true or false"
	case kind == reflect.Slice:
		return "list of " + describe(t.Elem()) + "s"
	case kind == reflect.Map:
		return "table of " + describe(t.Elem()) + "s"
	case kind == reflect.Struct:
		return "object"
	}
	return "number"
}
