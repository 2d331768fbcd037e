package board

import (
	"bytes"
	"html/template"
	"net/url"
	"slices"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"

	mdrenderer "github.com/yuin/goldmark/renderer"
)

// maxMarkdownBytes bounds the work for one text, which anyone may have written. A longer one is shown as it is.
const maxMarkdownBytes = 64 << 10

// converter writes no style attribute, which the content policy would refuse.
var converter = sync.OnceValue(func() goldmark.Markdown {
	return goldmark.New(
		goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
			extension.Strikethrough, extension.Linkify, extension.TaskList),
		goldmark.WithRendererOptions(html.WithHardWraps(), mdrenderer.WithNodeRenderers(util.Prioritized(inert{}, 0))))
})

// markdown renders an issue or a comment as a forge would, except that nothing in it can
// act: HTML shows as text, an image as a link, and a link leads only to another site.
func markdown(source string) template.HTML {
	var out bytes.Buffer
	if len(source) > maxMarkdownBytes || converter().Convert([]byte(source), &out) != nil {
		return template.HTML(`<div class="text">` + template.HTMLEscapeString(source) + `</div>`)
	}
	return template.HTML(out.String())
}

// inert renders the nodes that could load or run something.
type inert struct{}

// RegisterFuncs implements goldmark's NodeRenderer.
func (inert) RegisterFuncs(r mdrenderer.NodeRendererFuncRegisterer) {
	r.Register(ast.KindRawHTML, renderRawHTML)
	r.Register(ast.KindHTMLBlock, renderHTMLBlock)
	r.Register(ast.KindLink, renderLink)
	r.Register(ast.KindImage, renderLink)
	r.Register(ast.KindAutoLink, renderAutoLink)
}

func renderRawHTML(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	if entering {
		template.HTMLEscape(w, node.(*ast.RawHTML).Segments.Value(source))
	}
	return ast.WalkSkipChildren, nil
}

func renderHTMLBlock(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	block := node.(*ast.HTMLBlock)
	content := block.Lines().Value(source)
	if block.HasClosure() {
		content = slices.Concat(content, block.ClosureLine.Value(source))
	}
	_, err := w.WriteString(`<p class="text">` + template.HTMLEscapeString(string(content)) + "</p>\n")
	return ast.WalkContinue, err
}

func renderLink(w util.BufWriter, _ []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	var open, end string
	switch node := node.(type) {
	case *ast.Link:
		open, end = anchor(node.Destination)
	case *ast.Image:
		open, end = anchor(node.Destination)
		open += "Image: "
	}
	if !entering {
		open = end
	}
	_, err := w.WriteString(open)
	return ast.WalkContinue, err
}

func renderAutoLink(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	link := node.(*ast.AutoLink)
	open, end := anchor(link.URL(source))
	_, err := w.WriteString(open + template.HTMLEscapeString(string(link.Label(source))) + end)
	return ast.WalkContinue, err
}

// anchor returns the tags around a link's text, which are none unless it is to a web site.
func anchor(destination []byte) (open, end string) {
	address, err := url.Parse(string(util.URLEscape(destination, true)))
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return "", ""
	}
	return `<a rel="noreferrer nofollow" href="` + template.HTMLEscapeString(address.String()) + `">`, "</a>"
}
