// HSV and CIELAB as OpenCV defines them for floats: red, green and blue are sRGB from 0 to 1, hue is in
// degrees, saturation and value run from 0 to 1, and lightness from 0 to 100 under D65.
//
// Each function changes three rows of `count` values in place. Colours are in the order blue, green, red.
#pragma once

namespace tfpicpac {

void BgrToHsv(float* first, float* second, float* third, int count);
void HsvToBgr(float* first, float* second, float* third, int count);
void BgrToLab(float* first, float* second, float* third, int count);
void LabToBgr(float* first, float* second, float* third, int count);

}  // namespace tfpicpac
