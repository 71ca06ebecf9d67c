// What a reader could not read in the present view, as a list for each kind of fault.
() => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    const box = (element) => element.getBoundingClientRect();
    const cells = all('.table thead th, .table tr:nth-child(-n + 30) td')
        .filter((cell) => cell.textContent.trim());

    const collides = (text) => text.matches('text.x') &&
        [...text.parentNode.querySelectorAll('text.x')].map(box).some((other) =>
            other.width && other.left < box(text).left && other.right > box(text).left);
    const leaves = (element, frame) =>
        box(element).left < box(frame).left - 0.5 || box(element).right > box(frame).right + 0.5;

    // The figures of a cell that lie on two lines. Digits inside a path are no figure.
    const brokenFigures = (cell) => {
        const texts = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT);
        const broken = [];
        while (texts.nextNode()) {
            for (const found of texts.currentNode.data.matchAll(
                /(?<=^|[ (])[-+±]?\d[\d,.]*%?(?= |\)|$)(?<unit> ([µnm]?s|.i?B\/s)$)?/g)) {
                const range = new Range();
                range.setStart(texts.currentNode, found.index);
                range.setEnd(texts.currentNode, found.index + found[0].length);
                if (new Set([...range.getClientRects()].map((line) => line.top)).size > 1)
                    broken.push(found[0]);
            }
        }
        return broken;
    };

    // A figure needs its heading: above the table, or where the rows are blocks, above itself.
    const lacksHeading = (cell) => {
        const heading = cell.closest('table').rows[0].cells[cell.cellIndex];
        return cell.matches('td:not(.left)') && heading.textContent && !box(heading).width &&
            (getComputedStyle(cell, '::before').content === 'none' ||
             cell.dataset.of !== heading.textContent);
    };

    const texts = (elements) => elements.map((element) => element.textContent);
    return {
        misplaced: texts(all('.card text, .card figcaption *, .tiles dd').filter((text) =>
            box(text).width && (leaves(text, text.closest('.card, .tiles > div')) || collides(text)))),
        scrolled: all('html, .table, .tiles dd')
            .filter((frame) => frame.scrollWidth > frame.clientWidth + 1)
            .map((frame) => frame.textContent.slice(0, 60)),
        hidden: texts(cells.filter((cell) => cell.matches('td') &&
            (!box(cell).width || leaves(cell, cell.closest('.table'))))),
        broken: cells.flatMap(brokenFigures),
        unlabelled: texts(cells.filter(lacksHeading)),
    };
}
