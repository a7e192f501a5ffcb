// Recipes as bytes. The decoders check the syntax; what the instructions refer to is for their user to check.
#pragma once

#include "format/recipe.h"

#include <optional>
#include <span>

namespace memreel::format {

/// A module's recipes start with one of these bytes.
enum class ModulePacking : uint8_t { Plain, Zstd };

std::vector<uint8_t> encodeRecipe(Recipe recipe);
std::optional<Recipe> decodeRecipe(std::span<const uint8_t> bytes);

/// What follows the packing byte, before any compression.
std::vector<uint8_t> encodeModule(ModuleRecipes module);
std::optional<ModuleRecipes> decodeModule(std::span<const uint8_t> bytes);

} // namespace memreel::format
