// Reads a chart as a person would: where its tick labels and marks are on the screen.
(name) => {
    const figure = document.querySelector(`[data-chart="${name}"]`);
    const all = (selector, within = figure) => [...within.querySelectorAll(selector)];
    const middle = (element) => {
        const box = element.getBoundingClientRect();
        return [box.x + box.width / 2, box.y + box.height / 2];
    };
    const corners = (path) =>
        [...path.getAttribute('d').matchAll(/[ML]([-\d.]+) ([-\d.]+)/g)].map(([, x, y]) => {
            const point = new DOMPoint(+x, +y).matrixTransform(path.getScreenCTM());
            return [point.x, point.y];
        });
    const groups = (read) => Object.fromEntries(
        all('[data-series]').map((group) => [group.dataset.series, read(group)]));

    figure.scrollIntoView();
    return {
        x: all('text.x').map((text) => [text.textContent, middle(text)[0]]),
        y: all('text.y').map((text) => [text.textContent, middle(text.previousSibling)[1]]),
        lines: groups((group) => all('.line', group).flatMap(corners)),
        dots: groups((group) => all('.dot', group).map(middle)),
        strips: all('.strip').map((strip) => ({
            dots: all('.dot', strip).map(middle),
            mean: all('.mean', strip).map(middle),
        })),
        cells: all('td > :first-child').map((cell) => cell.textContent),
    };
}
